import type { InputBlock, ModalView, PlainTextOption } from "@slack/types";
import type { Config } from "../../config/config.ts";
import type { ClusterStatus } from "../../runs/control.ts";
import { counted } from "../../runtime/words.ts";
import { context, plain } from "../blocks.ts";
import { md } from "../text.ts";
import { modal, option, reasonInput } from "./form.ts";

export const REQUEST_FORM = "request";
export const REQUEST_TITLE = "Request an upgrade";
export const OTHER_VERSION = "other";

/** Slack takes this many options in a menu, or in each group of a menu. */
const MOST_OPTIONS = 100;

const NEWEST_PATCH = option("The newest patch of its minor", "patch");
const VERSIONS = [NEWEST_PATCH, option("The next minor", "minor"), option("Another version", OTHER_VERSION)];

function optionGroups(label: string, options: PlainTextOption[]) {
  const sorted = options.toSorted(({ value: a = "" }, { value: b = "" }) =>
    a.localeCompare(b, "en", { numeric: true }),
  );
  return Array.from({ length: Math.ceil(sorted.length / MOST_OPTIONS) }, (_, index) => ({
    label: plain(index > 0 ? `${label}, continued` : label),
    options: sorted.slice(index * MOST_OPTIONS, (index + 1) * MOST_OPTIONS),
  }));
}

function clusterPicker(fleet: readonly ClusterStatus[], groups: Config["groups"]): InputBlock {
  const ofClusters = fleet.map(({ cluster, seen }) => option(seen ? `${cluster} · ${seen.version}` : cluster, cluster));
  const ofGroups = Object.entries(groups).map(([group, rings]) =>
    option(`${group} · ${counted(rings.flat().length, "cluster")}`, group),
  );
  const all = [...ofClusters, ...ofGroups];
  const choices =
    ofGroups.length === 0 && all.length <= MOST_OPTIONS
      ? { options: all, initial_option: all.length === 1 ? all[0] : undefined }
      : { option_groups: [...optionGroups("Groups", ofGroups), ...optionGroups("Clusters", ofClusters)] };
  return {
    type: "input",
    block_id: "cluster",
    label: plain("Cluster"),
    element: { type: "static_select", action_id: "value", placeholder: plain("Choose one"), ...choices },
  };
}

export const requestForm = (channel: string, fleet: readonly ClusterStatus[], groups: Config["groups"]): ModalView => ({
  ...modal(REQUEST_TITLE, [
    clusterPicker(fleet, groups),
    {
      type: "input",
      block_id: "version",
      label: plain("Version"),
      element: { type: "radio_buttons", action_id: "value", options: VERSIONS, initial_option: NEWEST_PATCH },
    },
    {
      type: "input",
      block_id: "other",
      optional: true,
      label: plain("Another version"),
      element: { type: "plain_text_input", action_id: "value", placeholder: plain("v1.30.9 or 1.30"), max_length: 40 },
    },
    reasonInput("Reason", true),
    context(md`The plan is posted as a card. Nothing changes until it is approved.`),
  ]),
  callback_id: REQUEST_FORM,
  private_metadata: JSON.stringify({ channel }),
  submit: plain("Request"),
});
