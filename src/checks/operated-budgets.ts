import { type Budget, budgetName } from "../facts/budget.ts";
import type { Cover } from "../facts/cover.ts";
import { append } from "../facts/labels.ts";
import { isCordonedByOthers } from "../facts/node.ts";
import { operatorOf, type Replica } from "../facts/storage.ts";
import { findDrainPolicy, listReplicas } from "../kube/longhorn.ts";
import { listPostgresClusters } from "../kube/storage.ts";
import { listed } from "../runtime/words.ts";
import { type Finding, finding } from "./finding.ts";
import type { Subject } from "./subject.ts";

/** The budgets that their operator cannot open, each with what it guards. */
type Stuck = Map<Budget, string>;

/** Under the other policies Longhorn lets a last replica go, or moves it first. */
const HOLDING_POLICIES = ["block-if-contains-last-replica", "allow-if-replica-is-stopped"];

/** Follows `canDeleteInstanceManagerPDB` in longhorn-manager. */
async function lastReplicas({ api, facts }: Subject, covers: readonly Cover[]): Promise<Stuck> {
  const stuck: Stuck = new Map();
  if (!covers[0]) return stuck;
  const policy = await findDrainPolicy(api, covers[0].budget.namespace);
  if (!HOLDING_POLICIES.includes(policy)) return stuck;
  const inService = new Set(facts.nodes.filter((one) => one.ready && !isCordonedByOthers(one)).map(({ name }) => name));
  const [copies, onNode] = [new Map<string, string[]>(), new Map<string, Replica[]>()];
  for (const replica of await listReplicas(api)) {
    if (replica.healthy && inService.has(replica.node)) append(copies, replica.volume, replica.node);
    const exempt = replica.unused || (replica.stopped && policy === "allow-if-replica-is-stopped");
    if (!exempt) append(onNode, replica.node, replica);
  }
  for (const { budget, pods } of covers) {
    const node = pods[0]?.node ?? "";
    const last = onNode.get(node)?.filter(({ volume }) => !copies.get(volume)?.some((other) => other !== node)) ?? [];
    const volumes = [...new Set(last.map(({ volume }) => volume))];
    if (volumes.length) stuck.set(budget, `${node} (${listed(volumes, 2)})`);
  }
  return stuck;
}

/** CloudNativePG answers a cordon by promoting another instance, so it needs one. */
async function lonePrimaries({ api }: Subject, covers: readonly Cover[]): Promise<Stuck> {
  const clusters = covers.length ? await listPostgresClusters(api) : [];
  const lone = new Set(clusters.filter(({ instances }) => instances < 2).map(({ name }) => name));
  const named = covers.map(({ budget, pods }): [Budget, string] => [
    budget,
    `${budget.namespace}/${pods[0]?.labels["cnpg.io/cluster"]}`,
  ]);
  return new Map(named.filter(([, cluster]) => lone.has(cluster)));
}

/** Judges the shut budgets of Longhorn, Rook and CloudNativePG. */
export async function judgeOperated(subject: Subject, covers: readonly Cover[]): Promise<Finding[]> {
  const of = (operator: string): Cover[] => covers.filter(({ budget }) => operatorOf(budget) === operator);
  const [replicas, primaries] = await Promise.all([
    lastReplicas(subject, of("Longhorn")),
    lonePrimaries(subject, of("CloudNativePG")),
  ]);
  const opening = covers.map(({ budget }) => budget).filter((one) => !replicas.has(one) && !primaries.has(one));
  const concerned = (stuck: Stuck) => [...stuck].map(([budget, text]) => ({ name: budgetName(budget), text }));
  return [
    ...finding("pdb-blocks-drain", "judgement", concerned(replicas), (names) => ({
      summary: `Longhorn will not let a drain end on a node with a volume's last healthy replica: ${names}.`,
      fix: "Give each volume a replica on another node, or set Longhorn's `node-drain-policy` to `block-for-eviction-if-contains-last-replica`.",
    })),
    ...finding("pdb-blocks-drain", "blocker", concerned(primaries), (names) => ({
      summary: `CloudNativePG has no second instance to promote in ${names}, so the primary's budget would hold a drain for ever.`,
      fix: "Raise `instances` to 2, or accept the downtime with `enablePDB: false`.",
    })),
    ...finding(
      "pdb-held-by-operator",
      "note",
      [...new Set(opening.flatMap((one) => operatorOf(one) ?? []))],
      (names) => ({
        summary: `Budgets kept by ${names} allow no eviction now, and open when the data is safe elsewhere: ${listed(
          opening.map(({ namespace, name }) => `${namespace}/${name}`),
          2,
        )}.`,
        fix: "Nothing: a drain waits for them after its cordon.",
      }),
    ),
  ];
}
