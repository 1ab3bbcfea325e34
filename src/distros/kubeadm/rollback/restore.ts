import { minorOf } from "../../../facts/version.ts";
import type { Rollback } from "../../../planning/rollback.ts";
import { formatDuration } from "../../../runtime/clock.ts";
import { listed } from "../../../runtime/words.ts";
import { controlPlanesOf } from "../../rollout/basis.ts";
import { type Since, sinceSnapshot } from "../node/remains.ts";
import { restorePlan } from "./restore-plan.ts";
import { laterRun, type Scene } from "./scene.ts";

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

function lossesOf({ known, changes, bumps }: Since): string[] {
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
function snapshotFor({ basis, remains }: Scene): { name: string; ageMs: number; holder: string } | undefined {
  const held = controlPlanesOf(basis).flatMap(({ name: holder }) =>
    (remains.get(holder)?.snapshots ?? []).map((one) => ({ ...one, holder })),
  );
  const order = ({ name }: { name: string }): number => Number(name.split("-")[1] ?? 0);
  return held.filter(({ name }) => name.startsWith("before")).toSorted((a, b) => order(b) - order(a))[0];
}

/** Offered once a newer minor may have written to etcd, and whenever the API is down. */
export async function restoreRoute(scene: Scene, serial: number): Promise<Rollback | undefined> {
  const { basis, remains, unreachable, nodes } = scene;
  const controlPlanes = controlPlanesOf(basis);
  const begun = basis.recovered || controlPlanes.some(({ name }) => scene.records("kubeadm", name).length);
  const hops = basis.rounds.flatMap((round) => round.hops);
  const restoring = scene.history.some(({ plan }) => plan.purpose === "restore");
  if (!begun || (nodes && !restoring && !hops.some((hop) => minorOf(hop) > minorOf(basis.applied)))) return undefined;

  const snapshot = snapshotFor(scene);
  const since = snapshot && (await scene.hosts.get(snapshot.holder)?.read(sinceSnapshot(scene.layout, snapshot.name)));
  const route = {
    route: "restore",
    summary: `Returns etcd and every node to ${basis.from}, as they were${snapshot ? ` ${formatDuration(snapshot.ageMs)} ago` : " before the run"}.`,
    loses: since ? lossesOf(since) : [],
    unreachable,
  } satisfies Partial<Rollback>;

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
  const later = laterRun(scene);
  const refused = [
    basis.externalEtcd && "etcd is external, and has to be restored by hand.",
    later && `The run ${later} has changed the cluster since.`,
    unreachable.length && `No answer from ${listed(unreachable)}. Bring each back, or confirm that it is off.`,
    controlPlanes.length <= scene.members / 2 && "Too few control-plane nodes are left for etcd to have a quorum.",
    unbacked.length && `There is no backup on ${listed(unbacked)}.`,
    strangers.length &&
      `${listed(strangers.map(({ name }) => name))} has no backup from before the snapshot, and its pods could not be stopped. Drain and delete it first.`,
    retrusted.length && `A CA or an encryption key on ${listed(retrusted)} changed since the snapshot.`,
    since?.membersChanged && "etcd's members changed since the snapshot.",
  ].find((reason) => typeof reason === "string");
  if (refused || !snapshot) return { ...route, refused: refused || "No control-plane node has the snapshot." };
  const baseline = scene.records("baseline", basis.cluster.name)[0]?.output;
  return { ...route, plan: restorePlan(basis, serial, { snapshot: snapshot.name, holder: snapshot.holder, baseline }) };
}
