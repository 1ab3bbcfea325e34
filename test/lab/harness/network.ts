import { type Command, run, until } from "./commands.ts";
import { addressOf, HUB, HUB_ADDRESS, macOf, namespaceFileOf, namespaceOf, PREFIX, podSubnetOf } from "./layout.ts";

/** Not `ip netns exec`, whose private mount namespace would hide the cgroups, and the mounts made in it. */
export const inNetworkOf = (node: string, command: readonly string[]): Command => [
  "nsenter",
  `--net=${namespaceFileOf(node)}`,
  ...command,
];

const ip = (node: string, ...commands: string[]) =>
  run(inNetworkOf(node, ["ip", "-batch", "-"]), `${commands.join("\n")}\n`);

/** A bridge with no uplink. */
export async function createHubNetwork(): Promise<void> {
  await run(["ip", "netns", "add", namespaceOf(HUB)]);
  // A bridge with no address of its own takes a port's, which would change whenever a node reboots.
  const bridge = "link add br0 address 02:00:0a:4d:00:01 up type bridge";
  await ip(HUB, "link set lo up", bridge, `addr add ${HUB_ADDRESS}/24 dev br0`);
}

/** Gives the node a network namespace on the hub's bridge, with a route to each peer's pods. */
export async function wire(node: string, nodes: readonly string[]): Promise<void> {
  await run(["ip", "netns", "add", namespaceOf(node)]);
  const end = `name eth0 address ${macOf(node)} netns ${namespaceOf(node)}`;
  await ip(HUB, `link add to-${node} master br0 up type veth peer ${end}`);
  await ip(
    node,
    "link set lo up",
    "link set eth0 up",
    `addr add ${addressOf(node)}/24 dev eth0`,
    `route add default via ${HUB_ADDRESS}`,
    ...nodes.filter((peer) => peer !== node).map((peer) => `route add ${podSubnetOf(peer)} via ${addressOf(peer)}`),
  );
}

/** Ends what runs in a namespace of the lab, which would otherwise keep it alive. */
export const endProcessesIn = (node: string) =>
  until(`the processes in ${namespaceOf(node)} to end`, async () => {
    const listed = (await run(["ip", "netns", "pids", namespaceOf(node)])).split("\n").filter(Boolean);
    if (listed.length === 0) return;
    await run(["sh", "-c", 'kill -KILL "$@"', "kill", ...listed]);
    throw new Error(`${listed.join(", ")} remain`);
  });

export async function removeNetwork(node: string): Promise<void> {
  await endProcessesIn(node);
  // The kernel frees a namespace's links some time later, and the name may be needed at once.
  const links = await run(inNetworkOf(node, ["ip", "-brief", "link"]));
  if (/^eth0@/m.test(links)) await ip(node, "link del eth0");
  await run(["ip", "netns", "del", namespaceOf(node)]);
}

/** The nodes, and the hub, that have a namespace. */
export async function listNetworks(): Promise<string[]> {
  const pattern = new RegExp(`(?<=^${PREFIX})(${HUB}|cp\\d+|w\\d+)(?= |$)`, "gm");
  return (await run(["ip", "netns", "list"])).match(pattern) ?? [];
}

/** Off the bridge, packets vanish in both directions and neither end is told. */
export const cutLink = (node: string) => ip(HUB, `link set to-${node} nomaster`);
export const mendLink = (node: string) => ip(HUB, `link set to-${node} master br0`);
