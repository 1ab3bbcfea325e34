import type { Address, ClusterConfig } from "../../config/config.ts";
import type { NodeFacts } from "../../facts/node.ts";
import type { Access, ApiLogin } from "../../hosts/access.ts";
import type { Host, Query } from "../../hosts/host.ts";
import type { KubeApi } from "../../kube/api.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import type { RolloutNode } from "./basis.ts";
import { isSkipped } from "./policy.ts";
import { addressOf } from "./visits.ts";

/** The ways to a cluster's machines, and through them to its API. */
export interface Reach {
  api: KubeApi;
  /** The API is reached through `apiServers` too from then on. */
  hosts(nodes: readonly RolloutNode[], apiServers: readonly RolloutNode[]): Map<string, Host>;
  /** Each of these nodes' API servers by itself. */
  each(apiServers: readonly RolloutNode[]): Map<string, KubeApi>;
  loginTo(node: NodeFacts): Address | undefined;
}

export function reachOf(config: ClusterConfig, access: Access, login: Query<ApiLogin>): Reach {
  const keyOf = ({ host, port }: Address): string => `${host} ${port}`;
  const ways = new Map(config.hosts.map((address) => [keyOf(address), address]));
  const wayTo = ({ name, address }: RolloutNode): Address => addressOf(config, name, address);
  return {
    api: access.api(() => [...ways.values()], login),
    hosts(nodes, apiServers) {
      for (const address of apiServers.map(wayTo)) ways.set(keyOf(address), address);
      return new Map(nodes.map((node) => [node.name, access.host(wayTo(node))]));
    },
    loginTo(node) {
      if (node.os !== "linux" || isSkipped(config, node)) return undefined;
      const named = config.hosts.find(({ host }) => host === node.address || host === node.name);
      return addressOf(config, node.name, named ?? { host: node.address });
    },
    each: (apiServers) => new Map(apiServers.map((node) => [node.name, access.api(() => [wayTo(node)], login)])),
  };
}

/** The answer of whichever machine under `hosts` gives one first. `why` reads after "so". */
export async function askAnyHost<T>(config: ClusterConfig, access: Access, query: Query<T>, why: string): Promise<T> {
  if (!config.hosts.length) throw new UpkeelError("no-hosts", `${config.name} has no \`hosts\`, so ${why}.`);
  return Promise.any(config.hosts.map((address) => access.host(address).read(query))).catch((all: AggregateError) =>
    Promise.reject(all.errors[0]),
  );
}
