import type { ClusterConfig } from "../../config/config.ts";
import { isCordonedByOthers, isMarked, type NodeFacts } from "../../facts/node.ts";
import { withinSkew } from "../../planning/hops.ts";
import { type Execution, enteredWindow } from "../../planning/progress.ts";
import type { Occasion } from "../driver.ts";
import type { Rollout, RolloutNode } from "./basis.ts";
import { isSkipped, limitAmong, policyDigest, policyOf, poolOf } from "./policy.ts";
import { isLeftOut, machineOf, type VisitedFacts } from "./visits.ts";

/** A distribution adds `controlPlane`, and what else it needs to know of the node. */
export const nodeBasis = (config: ClusterConfig, facts: VisitedFacts, node: NodeFacts): RolloutNode => ({
  name: node.name,
  address: facts.visits.get(node.name)?.address ?? { host: node.address },
  arch: node.arch,
  adopted: isMarked(node),
  kubelet: node.version,
  pool: node.controlPlane ? undefined : poolOf(config, node),
});

/** The nodes that take part. Those that take pods come first, so that the canary is one. */
export function takingPart(facts: VisitedFacts): NodeFacts[] {
  const takesPods = (node: NodeFacts): number => Number(!node.controlPlane && !node.cordoned && !node.tainted);
  const { compare } = new Intl.Collator("en", { numeric: true });
  return facts.nodes
    .filter((node) => !isLeftOut(facts, node))
    .toSorted((a, b) => takesPods(b) - takesPods(a) || compare(a.name, b.name));
}

function rulesOf(config: ClusterConfig, facts: VisitedFacts): Rollout["rules"] {
  const workers = facts.nodes.filter(({ controlPlane }) => !controlPlane).length;
  const { maxUnavailable, drainTimeoutMs, deleteBarePods } = config;
  return {
    maxUnavailable: facts.stateful ? 1 : limitAmong(workers, maxUnavailable),
    drainTimeoutMs,
    deleteBarePods,
    policy: policyDigest(config),
  };
}

const excusedIn = (facts: VisitedFacts): string[] =>
  facts.nodes.filter((node) => !node.ready || isCordonedByOthers(node)).map(({ name }) => name);

/** All of the shared basis but the route and the nodes. */
export function rolloutFor(
  config: ClusterConfig,
  facts: VisitedFacts,
  distribution: string,
): Omit<Rollout, "from" | "to" | "nodes"> {
  const kured = facts.workloads.find(({ key, image }) => key.startsWith("DaemonSet") && /(^|\/)kured[:@]/.test(image));
  return {
    cluster: { name: config.name, id: facts.id, distribution },
    leftOut: facts.nodes.filter((node) => isLeftOut(facts, node)).map(({ name }) => name),
    excused: excusedIn(facts),
    drain: facts.nodes.length > 1,
    stateful: facts.stateful,
    rules: rulesOf(config, facts),
    configuredLimit: JSON.stringify(config.maxUnavailable),
    policy: policyOf(config, facts.nodes),
    kured: kured && { namespace: kured.namespace, name: kured.name },
    keepBackups: config.keepBackups,
    snapshots: [],
  };
}

export interface Revision<Node> {
  upgrade: Execution;
  occasion: Occasion;
  /** Whether the run has changed what any node runs. */
  changed: boolean;
  /** Plans a node that has joined since, with its `joinedAt`. */
  joiner(node: NodeFacts): Node;
}

/**
 * The run's basis with the nodes that the cluster has now. The route stays as it was approved. On a retry a worker that
 * is down stays in the plan, since it is most likely the one to be mended. So does one that skew would not let wait.
 */
export function revisedRollout<Basis extends Rollout>(
  config: ClusterConfig,
  facts: VisitedFacts,
  basis: Basis,
  { upgrade, occasion, changed, joiner }: Revision<Basis["nodes"][number]>,
): Basis {
  const present = new Map(facts.nodes.map((node) => [node.name, node]));
  const known = new Set([...basis.nodes.map(({ name }) => name), ...basis.leftOut]);
  const dropsOut = ({ name, controlPlane, kubelet }: RolloutNode): boolean => {
    const node = present.get(name);
    if (controlPlane || !node) return false;
    return isSkipped(config, node) || (occasion !== "retry" && !node.ready && withinSkew(kubelet, basis.to));
  };
  const stillThere = basis.nodes.filter(({ name }) => present.has(name));
  const joined = facts.nodes.filter(
    ({ name, controlPlane }) => !known.has(name) && (controlPlane || machineOf(facts, name)),
  );
  const dropped = new Set(stillThere.filter(dropsOut).map(({ name }) => name));

  const configuredLimit = JSON.stringify(config.maxUnavailable);
  const rules = rulesOf(config, facts);
  if (configuredLimit === basis.configuredLimit && !facts.stateful) rules.maxUnavailable = basis.rules.maxUnavailable;
  const samePolicy = rules.policy === basis.rules.policy;
  const repooled = (node: RolloutNode): RolloutNode => {
    const now = present.get(node.name);
    return samePolicy || !now || node.controlPlane ? node : { ...node, pool: poolOf(config, now) };
  };
  const further = `${changed ? "resume" : "before"}-${basis.snapshots.length + 1}`;
  return {
    ...basis,
    nodes: [...stillThere.filter(({ name }) => !dropped.has(name)).map(repooled), ...joined.map(joiner)],
    leftOut: [...basis.leftOut, ...dropped],
    excused: [...basis.excused, ...excusedIn(facts).filter((name) => dropped.has(name))],
    stateful: facts.stateful,
    rules,
    configuredLimit,
    policy: samePolicy ? basis.policy : policyOf(config, facts.nodes),
    snapshots: occasion === "resume" && enteredWindow(upgrade) ? [...basis.snapshots, further] : basis.snapshots,
  };
}
