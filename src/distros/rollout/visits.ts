import pLimit from "p-limit";
import type { Address, ClusterConfig } from "../../config/config.ts";
import type { ClusterFacts } from "../../facts/cluster.ts";
import type { NodeFacts } from "../../facts/node.ts";
import type { Access } from "../../hosts/access.ts";
import type { Query } from "../../hosts/host.ts";
import type { KubeApi } from "../../kube/api.ts";
import { statefulOperators } from "../../kube/storage.ts";
import { survey } from "../../kube/survey.ts";
import { SIDE_BY_SIDE } from "../../planning/build.ts";
import { explain } from "../../runtime/errors.ts";
import { isSkipped } from "./policy.ts";

interface Identity {
  hostname: string;
  machineId: string;
}

export type Visit<Machine> = { address: Address } & ({ machine: Machine } | { error: string });

/** What the API says of a cluster, and what each of its machines says of itself. */
export interface VisitedFacts<Machine = unknown> extends ClusterFacts {
  stateful: boolean;
  /** By node. Those that are down, skipped or not Linux are not visited. */
  visits: Map<string, Visit<Machine>>;
}

/** What the config says of a node comes before anything that was discovered. */
export function addressOf(config: ClusterConfig, name: string, found: Address): Address {
  const { address, port, user } = config.nodes[name] ?? {};
  return { host: address ?? found.host, port: port ?? found.port, user: user ?? found.user };
}

const isSameMachine = (node: NodeFacts, { hostname, machineId }: Identity): boolean =>
  node.machineId === machineId && node.name.split(".")[0] === hostname.toLowerCase().split(".")[0];

export async function visitCluster<Machine extends Identity>(
  config: ClusterConfig,
  access: Access,
  api: KubeApi,
  query: Query<Machine>,
): Promise<VisitedFacts<Machine>> {
  const limit = pLimit(SIDE_BY_SIDE);
  const visit = (address: Address): Promise<Visit<Machine>> =>
    limit(() => access.host(address).read(query)).then(
      (machine) => ({ address, machine }),
      (error: unknown) => ({ address, error: explain(error) }),
    );
  const [facts, seeds, operators] = await Promise.all([
    survey(api),
    Promise.all(config.hosts.map(visit)),
    statefulOperators(api),
  ]);

  // A machine under `hosts` keeps that address: its InternalIP may be one that the bot cannot reach.
  const visitNode = async (node: NodeFacts): Promise<[string, Visit<Machine>]> => {
    const seed = seeds.find(
      (one) => one.address.host === node.address || ("machine" in one && isSameMachine(node, one.machine)),
    );
    const address = addressOf(config, node.name, seed?.address ?? { host: node.address });
    return [node.name, seed && !config.nodes[node.name] ? seed : await visit(address)];
  };
  const worthVisiting = facts.nodes.filter(
    (node) => node.os === "linux" && !isSkipped(config, node) && (node.ready || node.controlPlane),
  );
  return {
    ...facts,
    stateful: operators.length > 0,
    visits: new Map(await Promise.all(worthVisiting.map(visitNode))),
  };
}

export function machineOf<Machine>({ visits }: VisitedFacts<Machine>, name: string): Machine | undefined {
  const visit = visits.get(name);
  return visit && "machine" in visit ? visit.machine : undefined;
}

/** A worker that is down, skipped or not Linux. */
export const isLeftOut = (facts: VisitedFacts, node: NodeFacts): boolean =>
  !node.controlPlane && !facts.visits.has(node.name);
