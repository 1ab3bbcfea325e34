import { createHash } from "node:crypto";
import { z } from "zod";
import type { CapiConfig } from "../../config/capi.ts";
import { upstreamOf } from "../../facts/version.ts";
import type { Json } from "../../planning/plan.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { type Edit, edited, type Path, textsIn } from "./edits.ts";
import { type Group, nameOf } from "./groups.ts";
import type { Managed, Management } from "./management.ts";
import { head, resourceOf } from "./objects.ts";

/** Where a group's machine image is named, and what another version needs there. No provider's fields are known here. */

type Families = CapiConfig["images"];

/** `1.29.4`, `1-29-4` or `1_29_4`, with RKE2's revision if that follows. Not a part of an address or a longer number. */
function mentionOf(version: string): RegExp {
  const [, minor, patch] = upstreamOf(version).split(".").map(Number);
  return new RegExp(`(?<!\\d\\.?)1([._-])${minor}(?:\\1)${patch}(?!\\.?\\d)(?:([+_-]|%2B)rke2r\\d+)?`, "g");
}

export const mentions = (text: string, version: string): boolean => mentionOf(version).test(text);

const respelt = (text: string, from: string, to: string): string =>
  text.replace(
    mentionOf(from),
    (_, dot: string, plus?: string) =>
      upstreamOf(to).slice(1).replaceAll(".", dot) + (plus ? plus + to.replace(/.*\+/, "") : ""),
  );

export interface Retargeting {
  edits: Edit[];
  /** Images that are per version, and whose successor is not known. */
  unknown: string[];
  /** What looks like an image, with nothing to tell its version by. */
  opaque: string[];
}

const IMAGE_KEY = /^(ami|template(id)?|.*image.*)$/i;

/** A provider that looks images up by version needs no help. */
const namesImage = (path: Path): boolean =>
  path.some((key) => IMAGE_KEY.test(String(key))) && !path.some((key) => /lookup|repository|pull/i.test(String(key)));

/** `label` stands for the keys that lead to `value`, where the path does not show them. */
export function retarget(value: Json, at: Path, label: string, from: string, to: string, all: Families): Retargeting {
  const found: Retargeting = { edits: [], unknown: [], opaque: [] };
  for (const [inner, text] of textsIn(value)) {
    const family = all.find((one) => Object.values(one).includes(text));
    // A digest outranks the tag beside it.
    const byName = mentions(text, from) && !text.includes("@sha256:") ? respelt(text, from, to) : undefined;
    const next = family ? family[upstreamOf(to)] : byName;
    if (next) found.edits.push({ path: [...at, ...inner], from: text, to: next });
    else if (family || mentions(text, from)) found.unknown.push(text);
    else if (text && namesImage([label, ...inner]) && !mentions(text, to)) found.opaque.push(text);
  }
  return found;
}

const merged = (parts: Retargeting[]): Retargeting => ({
  edits: parts.flatMap(({ edits }) => edits),
  unknown: parts.flatMap(({ unknown }) => unknown),
  opaque: parts.flatMap(({ opaque }) => opaque),
});

const variables = z.array(z.object({ name: z.string(), value: z.json() })).default([]);
const overriding = z.object({ variables: z.object({ overrides: variables }).prefault({}) });
const variablesOf = z.object({
  variables,
  controlPlane: overriding.prefault({}),
  workers: z.object({ machineDeployments: z.array(overriding).default([]) }).prefault({}),
});

/** A ClusterClass makes the templates itself, from the Cluster's variables. */
export function retargetTopology({ cluster: { topology } }: Managed, to: string, all: Families): Retargeting {
  if (!topology) return merged([]);
  const given = variablesOf.parse(topology.written);
  const lists: [Path, z.infer<typeof variables>][] = [
    [["variables"], given.variables],
    [["controlPlane", "variables", "overrides"], given.controlPlane.variables.overrides],
    ...given.workers.machineDeployments.map((one, index): [Path, z.infer<typeof variables>] => [
      ["workers", "machineDeployments", index, "variables", "overrides"],
      one.variables.overrides,
    ]),
  ];
  return merged(
    lists.flatMap(([at, some]) =>
      some.map(({ name, value }, index) =>
        retarget(value, ["spec", "topology", ...at, index, "value"], name, topology.version, to, all),
      ),
    ),
  );
}

const templateSchema = head.extend({ spec: z.object({ template: z.looseObject({ spec: z.json().default({}) }) }) });

/** A copy of a machine template, for another version. Templates cannot be changed. */
export interface NewTemplate {
  kind: string;
  name: string;
  source: string;
  edits: Edit[];
  collection: string;
  body: unknown;
}

export async function retargetTemplate(
  management: Management,
  group: Group,
  to: string,
  all: Families,
): Promise<Retargeting & { copy?: NewTemplate }> {
  const source = await management.find(group.template, templateSchema);
  if (!source) {
    throw new UpkeelError("capi-no-template", `${nameOf(group)} refers to ${nameOf(group.template)}, which is gone.`, {
      fix: "Create it again. Cluster API can make no machine without it.",
    });
  }
  const { apiVersion, kind, spec } = source;
  const found = retarget(spec.template.spec, ["spec", "template", "spec"], "", group.version, to, all);
  const edits = found.edits.filter((edit) => edit.from !== edit.to);
  if (!edits.length) return found;
  const content = z.object({ spec: z.json() }).parse(edited(z.json().parse({ spec }), edits));
  // The name stands for the content, so a template of that name is the right one, whoever made it.
  const digest = createHash("sha256").update(JSON.stringify(content)).digest("hex").slice(0, 6);
  const name = `${group.name.slice(0, 40)}-${upstreamOf(to).replaceAll(".", "-")}-${digest}`;
  const collection = `/apis/${apiVersion}/namespaces/${management.namespace}/${resourceOf(kind)}`;
  const body = { apiVersion, kind, metadata: { name }, ...content };
  return { ...found, copy: { kind, name, source: group.template.name, edits, collection, body } };
}
