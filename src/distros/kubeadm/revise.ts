import type { ClusterConfig } from "../../config/config.ts";
import type { Releases } from "../../hosts/releases.ts";
import { withinSkew } from "../../planning/hops.ts";
import { stepsOf } from "../../planning/plan.ts";
import { type Execution, enteredWindow } from "../../planning/progress.ts";
import type { Occasion } from "../driver.ts";
import { type Basis, basisOf, type PlannedNode } from "./basis.ts";
import { type KubeadmFacts, machineOf } from "./facts.ts";
import { checksumsFor, excusedIn, plannedNode, rulesOf } from "./propose.ts";

/** The steps that change what a node runs. */
const CHANGES = ["kubeadm", "swap"];

export const hasChanged = ({ plan, progress }: Execution): boolean =>
  stepsOf(plan).some(({ id, kind }) => CHANGES.includes(kind) && progress.has(id));

/**
 * The run's basis with the nodes that the cluster has now. The route stays as it was approved. On a retry a worker that
 * is down stays in the plan, since it is most likely the one to be mended. So does one that skew would not let wait.
 */
export async function revisedBasis(
  config: ClusterConfig,
  releases: Releases,
  facts: KubeadmFacts,
  upgrade: Execution,
  occasion: Occasion,
): Promise<Basis> {
  const basis = basisOf(upgrade.plan);
  const present = new Map(facts.nodes.map((node) => [node.name, node]));
  const known = new Set([...basis.nodes.map(({ name }) => name), ...basis.leftOut]);
  const canWait = ({ kubelet }: PlannedNode): boolean => withinSkew(kubelet, basis.to);
  const dropsOut = (node: PlannedNode): boolean =>
    !node.controlPlane &&
    (!!config.nodes[node.name]?.skip || (occasion !== "retry" && !present.get(node.name)?.ready && canWait(node)));
  const stillThere = basis.nodes.filter(({ name }) => present.has(name));
  const joined = facts.nodes
    .filter(({ name, controlPlane }) => !known.has(name) && (controlPlane || machineOf(facts, name)))
    .map((node): PlannedNode => ({ ...plannedNode(facts, node), joinedAt: facts.configured }));
  const nodes = [...stillThere.filter((node) => !dropsOut(node)), ...joined];
  const dropped = stillThere.filter(dropsOut).map(({ name }) => name);

  const configuredLimit = JSON.stringify(config.maxUnavailable);
  const rules = rulesOf(config, facts);
  if (configuredLimit === basis.configuredLimit && !facts.stateful) rules.maxUnavailable = basis.rules.maxUnavailable;
  const further = `${hasChanged(upgrade) ? "resume" : "before"}-${basis.snapshots.length + 1}`;
  return {
    ...basis,
    nodes,
    leftOut: [...basis.leftOut, ...dropped],
    excused: [...basis.excused, ...excusedIn(facts).filter((name) => dropped.includes(name))],
    stateful: facts.stateful,
    rules,
    configuredLimit,
    checksums: await checksumsFor(releases, { ...basis, nodes }),
    snapshots: occasion === "resume" && enteredWindow(upgrade) ? [...basis.snapshots, further] : basis.snapshots,
  };
}
