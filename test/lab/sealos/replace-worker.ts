import { parseAllDocuments, stringify } from "yaml";
import type { Cluster } from "../harness/cluster.ts";
import { erase, until } from "../harness/commands.ts";
import { diskOf, unmountDisks } from "../harness/container.ts";
import { HUB } from "../harness/layout.ts";
import { boot, createNode, powerOff } from "../harness/node.ts";
import { FIRST, makeBare } from "./installer.ts";
import { EVERY_NODE } from "./layers.ts";

export const CLUSTERFILE = "/root/.sealos/default/Clusterfile";

async function forget(cluster: Cluster, node: string): Promise<void> {
  const documents = parseAllDocuments(await cluster.on(FIRST, `cat ${CLUSTERFILE}`)).map((one) => one.toJS());
  const { spec } = documents.find(({ kind }) => kind === "Cluster");
  for (const group of spec.hosts) group.ips = group.ips.filter((ip: string) => ip !== `${cluster.address(node)}:22`);
  spec.hosts = spec.hosts.filter(({ ips }: { ips: string[] }) => ips.length > 0);
  await cluster.on(FIRST, `cat >${CLUSTERFILE}`, documents.map((one) => stringify(one)).join("---\n"));
  await cluster.kubectl("delete", "node", node);
}

/** Swaps a worker for an empty machine of the same name and address, with a new host key. */
export async function wipeWorker(cluster: Cluster, node: string): Promise<void> {
  await powerOff(node);
  await forget(cluster, node);
  await unmountDisks([HUB, ...cluster.nodes.filter((other) => other !== node)]);
  await erase(diskOf(node));
  await createNode(node, [EVERY_NODE]);
  await boot(node, cluster.nodes);
  await makeBare(cluster, node);
}

/** Joins an empty machine with `sealos add`. Resolves to its kubelet's version once it is Ready. */
export async function addWorker(cluster: Cluster, node: string): Promise<string> {
  await cluster.on(FIRST, `sealos add --nodes ${cluster.address(node)}`);
  await until(`${node} to be Ready`, () => cluster.kubectl("wait", "--for=condition=Ready", "node", node));
  return cluster.kubectl("get", "node", node, "-o", "jsonpath={.status.nodeInfo.kubeletVersion}");
}
