import { minorOf } from "../../../facts/version.ts";
import { laterRun } from "../../../hosts/last-run.ts";
import type { Rollback } from "../../../planning/rollback.ts";
import { formatDuration } from "../../../runtime/clock.ts";
import { controlPlanesOf } from "../../rollout/basis.ts";
import { lostSince, snapshotFor, whyNotRestore } from "../../rollout/restore.ts";
import { sinceSnapshot } from "../node/remains.ts";
import { restorePlan } from "./restore-plan.ts";
import type { Scene } from "./scene.ts";

/** Offered once a newer minor may have written to etcd, and whenever the API is down. */
export async function restoreRoute(scene: Scene, serial: number): Promise<Rollback | undefined> {
  const { basis, unreachable, nodes } = scene;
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
    loses: since ? lostSince(since) : [],
    unreachable,
  } satisfies Partial<Rollback>;

  const refused = basis.externalEtcd
    ? "etcd is external, and has to be restored by hand."
    : whyNotRestore(scene, { later: laterRun(scene), quorum: true, membersChanged: since?.membersChanged });
  if (refused || !snapshot) return { ...route, refused: refused || "No control-plane node has the snapshot." };
  const baseline = scene.records("baseline", basis.cluster.name)[0]?.output;
  return { ...route, plan: restorePlan(basis, serial, { snapshot: snapshot.name, holder: snapshot.holder, baseline }) };
}
