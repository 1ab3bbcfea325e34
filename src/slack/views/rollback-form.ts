import type { InputBlock, KnownBlock, ModalView } from "@slack/types";
import type { RouteView } from "../../runs/runs.ts";
import { plain, section, sections } from "../blocks.ts";
import { type Absent, code, md, name, upTo } from "../text.ts";
import { lossLine } from "./findings.ts";
import { type FormSubject, modal, option } from "./form.ts";
import { PURPOSES, some } from "./words.ts";

export const ROLLBACK_FORM = "rollback";
export const ROLLBACK_TITLE = "Roll back";
/** Stands in for a route: asks for the routes again, now with some nodes confirmed off. */
export const CHECK_AGAIN = "check-again";

const BOXES_PER_BLOCK = 10;
const MOST_BOXES = 200;
const LONGEST_VALUE = 150;

function describe({ route, summary, loses, refused, needsApproval }: RouteView): (KnownBlock | Absent)[] {
  const title = md`*${PURPOSES[route]}*`;
  if (refused) return [section(md`🚫 ${title} is refused`, upTo(1500, refused))];
  const approval = needsApproval && md`It needs a new approval before it starts.`;
  return [
    section(title, upTo(1500, summary), approval, loses.length === 0 && md`It loses nothing.`),
    ...sections(
      loses.length > 0 ? [md`⚠️ *It loses*`, ...loses.map(lossLine)] : [],
      15,
      md`(${code("upkeel rollback")} lists them all)`,
    ),
  ];
}

function offBlocks(nodes: readonly string[], confirmedOff: readonly string[]): (KnownBlock | Absent)[] {
  const offered = nodes.filter((node) => node.length <= LONGEST_VALUE).slice(0, MOST_BOXES);
  const left = nodes.filter((node) => !offered.includes(node));
  const inputs = Array.from({ length: Math.ceil(offered.length / BOXES_PER_BLOCK) }, (_, index): InputBlock => {
    const options = offered
      .slice(index * BOXES_PER_BLOCK, (index + 1) * BOXES_PER_BLOCK)
      .map((node) => option(node, node));
    const ticked = options.filter(({ value = "" }) => confirmedOff.includes(value));
    return {
      type: "input",
      block_id: `off-${index}`,
      optional: true,
      label: plain("Nodes that are powered off"),
      element: { type: "checkboxes", action_id: "value", options, initial_options: ticked.length ? ticked : undefined },
    };
  });
  return [
    nodes.length > 0 &&
      section(
        md`To restore without a node, tick it and check again. Be sure that it is off: one that runs can corrupt data.`,
      ),
    ...inputs,
    left.length > 0 && section(md`Only ${code("upkeel rollback")} can confirm ${some(left, 5, name)} off.`),
  ];
}

/** `changed`: the form was submitted, and is shown again because what it showed no longer holds. */
export function rollbackForm(
  subject: FormSubject,
  routes: readonly RouteView[],
  confirmedOff: readonly string[],
  changed = false,
): ModalView {
  const silent = [...new Set([...confirmedOff, ...routes.flatMap(({ unreachable }) => unreachable)])];
  const open = routes.filter(({ refused }) => !refused).map(({ route }) => option(PURPOSES[route], route));
  const options = silent.length > 0 ? [...open, option("Check again, with the ticked nodes off", CHECK_AGAIN)] : open;
  const intro = [
    section(
      md`Run ${subject.runId} on *${name(subject.cluster)}*`,
      changed && md`⚠️ *Nothing was started: the losses have changed.* Read them and choose again.`,
    ),
    ...routes.flatMap(describe),
  ];
  if (options.length === 0)
    return modal(ROLLBACK_TITLE, [...intro, section(md`There is no route that can be taken now.`)]);

  const isBlocked = routes.some(({ unreachable }) => unreachable.length > 0);
  const choice: InputBlock = {
    type: "input",
    block_id: "route",
    label: plain("Route"),
    element: {
      type: "radio_buttons",
      action_id: "value",
      options,
      // Whoever ticks a node on the way to a restore must not start a revert by leaving the route as it was.
      initial_option: isBlocked || changed ? undefined : open.find(({ value }) => value !== "restore"),
    },
  };
  const confirmation: InputBlock = {
    type: "input",
    block_id: "name",
    optional: true,
    label: plain("Cluster name"),
    hint: plain(`Only for Restore: type ${subject.cluster} to accept what it loses.`, 400),
    element: { type: "plain_text_input", action_id: "value", max_length: 300 },
  };
  const receipts = Object.fromEntries(routes.map(({ route, receipt }) => [route, receipt]));
  const canRestore = open.some(({ value }) => value === "restore");
  return {
    ...modal(ROLLBACK_TITLE, [...intro, ...offBlocks(silent, confirmedOff), choice, canRestore && confirmation]),
    callback_id: ROLLBACK_FORM,
    private_metadata: JSON.stringify({ ...subject, receipts }),
    submit: plain(isBlocked ? "Continue" : "Roll back"),
  };
}
