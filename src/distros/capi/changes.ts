import type { CapiConfig } from "../../config/capi.ts";
import { isOlder } from "../../facts/version.ts";
import type { Json } from "../../planning/plan.ts";
import type { Standing } from "./basis.ts";
import { describeEdit, type Edit } from "./edits.ts";
import { type Group, nameOf } from "./groups.ts";
import type { Managed, Management } from "./management.ts";
import { type Changeable, DEFER, SKIP_PREFLIGHT } from "./objects.ts";
import { type NewTemplate, retargetTemplate, retargetTopology } from "./templates.ts";

/** What one object still lacks. It is worked out from the object as it is, so that none is left once it is made. */
export interface Change {
  object: Changeable;
  edits: Edit[];
  known: Json;
  template?: NewTemplate;
  /** Set where the change has to come through Git. */
  syncedBy?: string;
}

/** The values that a rollback writes, by which a later upgrade knows the annotations for upkeel's. */
export const OUR_DEFERRAL = "upkeel";
const OUR_SKIPS = "ControlPlaneVersionSkew,KubeadmVersionSkew";

type Settings = Pick<CapiConfig, "images" | "gitOps">;

export function syncedBy(object: Changeable & { managed?: boolean }, { gitOps }: Settings): string | undefined {
  if (object.managed || gitOps === false) return undefined;
  return object.syncedBy ?? (gitOps ? "GitOps" : undefined);
}

function change(object: Changeable, settings: Settings, wanted: Edit[], more: Partial<Change> = {}): Change[] {
  const edits = wanted.filter(({ from, to }) => from !== to);
  return edits.length ? [{ object, edits, known: {}, syncedBy: syncedBy(object, settings), ...more }] : [];
}

/** Ours go at the end of any list that is there, and come off it again. */
function skipping({ annotations }: Group, skips: boolean): Edit {
  const from = annotations[SKIP_PREFLIGHT];
  const theirs = from?.endsWith(OUR_SKIPS) ? from.slice(0, -OUR_SKIPS.length).replace(/,$/, "") || undefined : from;
  const to = skips ? [theirs, OUR_SKIPS].filter(Boolean).join(",") : theirs;
  return { path: ["metadata", "annotations", SKIP_PREFLIGHT], from, to };
}

const versionEdit = ({ versionAt, version }: Group, to: string): Edit => ({ path: versionAt, from: version, to });

const templateEdits = ({ templateAt, template }: Group, to: string): Edit[] =>
  templateAt.map((path) => ({ path, from: template.name, to }));

function deferrals({ cluster }: Managed, next: (entry: string, present?: string) => string | undefined): Edit[] {
  return (cluster.topology?.workers.machineDeployments ?? []).map(({ name, metadata: { annotations } }, index) => ({
    path: ["spec", "topology", "workers", "machineDeployments", index, "metadata", "annotations", DEFER],
    from: annotations[DEFER],
    to: next(name, annotations[DEFER]),
  }));
}

const topologyChange = ({ cluster }: Managed, settings: Settings, edits: Edit[]): Change[] =>
  change(cluster, settings, edits, { known: { spec: { topology: cluster.topology?.written ?? {} } } });

/** The version and the template go in one patch, or there would be two rollouts, the first on the wrong image. */
export async function raiseGroup(management: Management, group: Group, to: string, settings: Settings) {
  if (!isOlder(group.version, to)) return [];
  const { copy } = await retargetTemplate(management, group, to, settings.images);
  const edits = [versionEdit(group, to), ...(copy ? templateEdits(group, copy.name) : []), skipping(group, false)];
  return change(group, settings, edits, { template: copy });
}

export async function raiseTopology(management: Management, managed: Managed, to: string, settings: Settings) {
  const from = managed.cluster.topology?.version ?? to;
  const images = isOlder(from, to) && (await retargetTopology(management, managed, to, settings.images));
  const raised = images ? [{ path: ["spec", "topology", "version"], from, to }, ...images.edits] : [];
  const released = deferrals(managed, (_, present) => (present === OUR_DEFERRAL ? undefined : present));
  return [
    ...topologyChange(managed, settings, [...raised, ...released]),
    ...managed.deployments.flatMap((group) => (group.managed ? change(group, settings, [skipping(group, false)]) : [])),
  ];
}

/** A topology's version cannot be lowered, but its controller leaves a deferred MachineDeployment alone. */
export function deferWorkers(managed: Managed, entries: readonly string[], settings: Settings): Change[] {
  const edits = deferrals(managed, (entry, present) => present ?? (entries.includes(entry) ? OUR_DEFERRAL : undefined));
  return topologyChange(managed, settings, edits);
}

/** Cluster API makes no machine that is older than the control plane until it is told to skip those two checks. */
export function revertGroup(group: Group, before: Standing, settings: Settings): Change[] {
  const bootstrapAt = ["spec", "template", "spec", "bootstrap", "configRef", "name"];
  return change(group, settings, [
    versionEdit(group, before.version),
    ...templateEdits(group, before.template),
    ...(group.bootstrap && before.bootstrap
      ? [{ path: bootstrapAt, from: group.bootstrap.name, to: before.bootstrap }]
      : []),
    skipping(group, true),
  ]);
}

export function describeChange({ object, edits, template }: Change): string {
  const own = `${nameOf(object)}: ${edits.map(describeEdit).join("; ")}`;
  if (!template) return own;
  return `${own}. ${nameOf(template)} is a copy of ${template.source} with ${template.edits.map(describeEdit).join("; ")}`;
}
