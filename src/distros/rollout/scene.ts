import pLimit from "p-limit";
import type { NodeFacts } from "../../facts/node.ts";
import type { Host, Query } from "../../hosts/host.ts";
import { type Layout, layoutOf } from "../../hosts/layout.ts";
import type { KubeApi } from "../../kube/api.ts";
import { listNodes } from "../../kube/nodes.ts";
import { SIDE_BY_SIDE } from "../../planning/build.ts";
import { type Execution, type Records, recordsIn } from "../../planning/progress.ts";
import { isTransient } from "../../runtime/errors.ts";
import type { Rollout } from "./basis.ts";

/** What a run has done to its cluster, as the nodes and its own records tell it. */
export interface Scene<Basis extends Rollout, Remains> {
  key: string;
  layout: Layout;
  /** Without the nodes that are confirmed off, or have left the cluster. */
  basis: Basis;
  /** The number of control-plane nodes that the run began with. */
  members: number;
  confirmedOff: readonly string[];
  history: readonly Execution[];
  hosts: ReadonlyMap<string, Host>;
  /** By node. One that did not answer has none. */
  remains: Map<string, Remains>;
  unreachable: string[];
  /** Undefined when the API is down. */
  nodes: Map<string, NodeFacts> | undefined;
  records: Records;
}

function unlessAway(error: unknown): undefined {
  if (!isTransient(error)) throw error;
}

export async function surveyScene<Basis extends Rollout, Remains>(
  given: Pick<Scene<Basis, Remains>, "key" | "basis" | "history" | "hosts" | "confirmedOff">,
  api: KubeApi,
  remains: (layout: Layout, node: string) => Query<Remains>,
): Promise<Scene<Basis, Remains>> {
  const layout = layoutOf(given.key);
  const limit = pLimit(SIDE_BY_SIDE);
  const reads = [...given.hosts].map(([name, host]) =>
    limit(() => host.read(remains(layout, name))).then((found): [string, Remains] => [name, found], unlessAway),
  );
  const [listed, ...read] = await Promise.all([listNodes(api).catch(unlessAway), ...reads]);
  const found = new Map(read.filter((entry) => entry !== undefined));
  const nodes = listed && new Map(listed.map((node) => [node.name, node]));
  // A node that answers is not off, whatever was said of it.
  const confirmedOff = given.confirmedOff.filter((name) => !found.has(name));
  const included = given.basis.nodes.filter(
    ({ name }) => !confirmedOff.includes(name) && (found.has(name) || (nodes?.has(name) ?? true)),
  );
  return {
    ...given,
    layout,
    confirmedOff,
    basis: { ...given.basis, nodes: included, excused: [...given.basis.excused, ...confirmedOff] },
    members: given.basis.nodes.filter(({ controlPlane }) => controlPlane).length,
    remains: found,
    unreachable: included.map(({ name }) => name).filter((name) => !found.has(name)),
    nodes,
    records: recordsIn(given.history),
  };
}
