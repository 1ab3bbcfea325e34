import { createHash } from "node:crypto";
import { z } from "zod";
import { upstreamOf } from "../../facts/version.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { type Edit, edited, type Path } from "./edits.ts";
import { type Group, nameOf } from "./groups.ts";
import { type Families, imagesIn, type Retargeting, retarget } from "./images.ts";
import { groupsOf, type Managed, type Management } from "./management.ts";
import { head, resourceOf } from "./objects.ts";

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

const variables = z.array(z.object({ name: z.string(), value: z.json() })).default([]);
const overriding = z.object({ variables: z.object({ overrides: variables }).prefault({}) });
const variablesOf = z.object({
  variables,
  controlPlane: overriding.prefault({}),
  workers: z.object({ machineDeployments: z.array(overriding).default([]) }).prefault({}),
});

/**
 * A ClusterClass makes the templates itself, from the Cluster's variables. A variable is a machine's image only if a
 * template has its text. `opaque` is each image in those templates that no variable supplies.
 */
export async function retargetTopology(
  management: Management,
  managed: Managed,
  to: string,
  all: Families,
): Promise<Retargeting> {
  const { written = {}, version = to } = managed.cluster.topology ?? {};
  const given = variablesOf.parse(written);
  const lists: [Path, z.infer<typeof variables>][] = [
    [["variables"], given.variables],
    [["controlPlane", "variables", "overrides"], given.controlPlane.variables.overrides],
    ...given.workers.machineDeployments.map((one, index): [Path, z.infer<typeof variables>] => [
      ["workers", "machineDeployments", index, "variables", "overrides"],
      one.variables.overrides,
    ]),
  ];
  const found = lists.flatMap(([at, some]) =>
    some.map(({ name, value }, index) =>
      retarget(value, ["spec", "topology", ...at, index, "value"], name, version, to, all),
    ),
  );
  // A group that trails has the images of an earlier version, which the variables no longer name.
  const level = groupsOf(managed).filter((group) => group.managed && group.version === version);
  const made = await Promise.all(level.map((group) => retargetTemplate(management, group, to, all)));
  const inUse = made.flatMap(imagesIn);
  const isListed = (text: string): boolean => all.some((family) => Object.values(family).includes(text));
  const isImage = (text = ""): boolean => isListed(text) || inUse.some((image) => image.includes(text));
  const changes = found.flatMap(({ edits }) => edits);
  const edits = changes.filter(({ from }) => isImage(from));
  const unknown = found.flatMap(({ unknown }) => unknown.filter((text) => isImage(text)));
  const supplied = [...edits.flatMap(({ from }) => from ?? []), ...unknown];
  return {
    ...{ edits, unknown },
    opaque: inUse.filter((image) => !supplied.some((text) => image.includes(text))),
    others: [
      ...found.flatMap(({ others }) => others),
      ...changes.flatMap((one) => (edits.includes(one) ? [] : [one.path])),
    ],
  };
}
