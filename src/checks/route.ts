import { minorOf, oldest } from "../facts/version.ts";
import { serverVersion } from "../kube/system.ts";
import type { Subject } from "./subject.ts";

/**
 * What each API server runs now. The plan cannot say: its `from` may be a kubelet's, and in mid-run some hops are made.
 * A server that does not answer is at least as new as its node's kubelet.
 */
export async function servingVersions({ api, apiServers, facts, plan }: Subject): Promise<string[]> {
  if (!apiServers.size) return [await serverVersion(api)];
  const kubeletOf = (node: string): string => facts.nodes.find(({ name }) => name === node)?.version ?? plan.from;
  return Promise.all([...apiServers].map(([node, server]) => serverVersion(server).catch(() => kubeletOf(node))));
}

/** In order, the minors that the run has yet to bring some API server to. None for a patch. */
export async function minorsAhead(subject: Subject): Promise<number[]> {
  const { hops, from } = subject.plan;
  const minors = [...new Set(hops.map(minorOf))].filter((minor) => minor > minorOf(from));
  if (!minors.length) return [];
  const reached = minorOf(oldest(await servingVersions(subject)));
  return minors.filter((minor) => minor > reached);
}
