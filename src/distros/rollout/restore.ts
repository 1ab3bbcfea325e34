import { listed } from "../../runtime/words.ts";
import { controlPlanesOf, type Rollout } from "./basis.ts";
import type { Scene } from "./scene.ts";

/** What every restore says that it loses, and when it is refused. */

export interface Since {
  /** Whether etcd answered. */
  known: boolean;
  changes: { resource: string; how: "created" | "changed" | "deleted"; count: number; names: string[] }[];
  /** Whether the restored etcd's revision is raised past the present one. */
  bumps: boolean;
}

type Backups = Scene<
  Rollout,
  { rounds: number[]; trustChanged: boolean; snapshots: { name: string; ageMs: number }[] }
>;

/** What controllers keep rewriting, and write again by themselves. */
const CHURN =
  /^(events|leases|masterleases|peerserverleases|minions|csinodes|endpoints|endpointslices|replicasets|controllerrevisions|ranges|flowschemas|prioritylevelconfigurations|compact_rev_key)$/;

/** Disks do not rewind, so volumes come first, and then operators' objects, which often stand for things outside. */
function weight({ resource, how }: Since["changes"][number]): number {
  const kind = /^(persistentvolume|volumeattachments|volumesnapshot)/.test(resource)
    ? 0
    : resource.includes(".")
      ? 1
      : resource === "pods"
        ? 3
        : 2;
  return kind * 3 + ["created", "deleted", "changed"].indexOf(how);
}

const FATES = {
  created: "created since, and will vanish",
  changed: "changed since, and will go back",
  deleted: "deleted since, and will return",
};

export function lostSince({ known, changes, bumps }: Since): string[] {
  const counts = changes
    .filter(({ resource }) => !CHURN.test(resource))
    .toSorted((a, b) => weight(a) - weight(b) || a.resource.localeCompare(b.resource))
    .map(
      ({ resource, how, count, names }) =>
        `${resource}: ${count} ${FATES[how]} (${names.join(", ")}${count > names.length ? ", …" : ""})`,
    );
  return [
    ...(known
      ? counts
      : [
          "etcd does not answer, so what was written since the snapshot is unknown. Its data directories are copied first.",
        ]),
    "The API is down meanwhile, and every pod made since the snapshot restarts. Volumes' contents do not rewind.",
    ...(bumps
      ? []
      : ["This etcd cannot raise its revision, so restart operators afterwards: their caches will be stale."]),
  ];
}

/** The newest snapshot that precedes every change, and a node that has it. */
export function snapshotFor({ basis, remains }: Backups): { name: string; ageMs: number; holder: string } | undefined {
  const held = controlPlanesOf(basis).flatMap(({ name: holder }) =>
    (remains.get(holder)?.snapshots ?? []).map((one) => ({ ...one, holder })),
  );
  const order = ({ name }: { name: string }): number => Number(name.split("-")[1] ?? 0);
  return held.filter(({ name }) => name.startsWith("before")).toSorted((a, b) => order(b) - order(a))[0];
}

export interface Doubts {
  /** The run that has changed the cluster since this one. */
  later: string | undefined;
  /** Whether the restored etcd keeps its members, and so needs most of them. */
  quorum: boolean;
  membersChanged?: boolean;
}

export function whyNotRestore(scene: Backups, { later, quorum, membersChanged }: Doubts): string | undefined {
  const { basis, remains, unreachable, nodes } = scene;
  const accounted = new Set([
    ...basis.nodes.filter(({ joinedAt }) => !joinedAt).map(({ name }) => name),
    ...scene.confirmedOff,
  ]);
  const strangers = [...(nodes?.values() ?? [])].filter(
    ({ name, ready }) => !accounted.has(name) && (ready || !basis.leftOut.includes(name)),
  );
  const where = (test: (name: string) => unknown): string[] =>
    basis.nodes.map(({ name }) => name).filter((name) => remains.has(name) && test(name));
  const [unbacked, retrusted] = [
    where((name) => !remains.get(name)?.rounds.includes(0)),
    where((name) => remains.get(name)?.trustChanged),
  ];
  return [
    later && `The run ${later} has changed the cluster since.`,
    unreachable.length && `No answer from ${listed(unreachable)}. Bring each back, or confirm that it is off.`,
    quorum &&
      controlPlanesOf(basis).length <= scene.members / 2 &&
      "Too few control-plane nodes are left for etcd to have a quorum.",
    unbacked.length && `There is no backup on ${listed(unbacked)}.`,
    strangers.length &&
      `${listed(strangers.map(({ name }) => name))} has no backup from before the snapshot, and its pods could not be stopped. Drain and delete it first.`,
    retrusted.length && `A CA or an encryption key on ${listed(retrusted)} changed since the snapshot.`,
    membersChanged && "etcd's members changed since the snapshot.",
  ].find((reason) => typeof reason === "string");
}
