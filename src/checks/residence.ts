import type { ClusterFacts } from "../facts/cluster.ts";
import { type Pod, podName } from "../facts/pod.ts";
import type { Service } from "../kube/system.ts";
import { type Finding, finding } from "./finding.ts";

/** Where this process and its database are. */
export interface Whereabouts {
  /** Set when this process runs in a pod, whose name it then is. */
  podName?: string;
  /** Left out: the database is embedded. */
  databaseHost?: string;
  databasePort?: number;
}

export interface Residents {
  bot: Pod[];
  /** The pods that hold the data. */
  database: Pod[];
}

export const isHoused = ({ bot, database }: Residents): boolean => bot.length + database.length > 0;

/** The pods of this cluster that upkeel itself depends on. */
export function residentsOf(
  { pods, nodes }: Pick<ClusterFacts, "pods" | "nodes">,
  services: readonly Service[],
  { podName: own, databaseHost, databasePort }: Whereabouts,
): Residents {
  const bot = pods.filter(({ name }) => name === own);
  if (databaseHost === undefined) return { bot, database: bot };
  const [name, namespace = bot[0]?.namespace] = databaseHost.split(".");
  const isNode = nodes.some((node) => node.address === databaseHost || node.name === databaseHost);
  const fromOutside = ({ outside, nodePorts }: Service): boolean =>
    outside.includes(databaseHost) || (isNode && nodePorts.includes(databasePort ?? 0));
  // A Service's name and its own address mean this cluster only to a bot that runs in it.
  const fromInside = (one: Service): boolean =>
    bot.length > 0 && (one.clusterIP === databaseHost || (one.name === name && one.namespace === namespace));
  const service = services.find((one) => fromOutside(one) || fromInside(one));
  const selector = Object.entries(service?.selector ?? {});
  const isSelected = (pod: Pod): boolean =>
    pod.namespace === service?.namespace &&
    selector.length > 0 &&
    selector.every(([key, value]) => pod.labels[key] === value);
  return { bot, database: pods.filter((pod) => isSelected(pod) || (bot.length > 0 && pod.ip === databaseHost)) };
}

export function residence({ bot, database }: Residents, evicted: readonly Pod[]): Finding[] {
  const lost = [
    ...bot.filter(({ owner }) => !owner),
    ...database.filter(({ owner, persistent }) => !owner || !persistent),
  ];
  const doomed = [...new Set(lost.filter((pod) => evicted.includes(pod)).map(podName))];
  return [
    ...finding("upkeel-cannot-return", "blocker", doomed, (names) => ({
      summary: `upkeel depends on ${names}, which a drain would end for good: it has no controller, or no volume that outlives it.`,
      fix: "Give it a controller and a persistent volume, or run upkeel outside this cluster.",
    })),
    ...finding(
      "upkeel-in-cluster",
      "note",
      doomed.length ? [] : [...new Set([...bot, ...database].map(podName))],
      (names) => ({
        summary: `upkeel runs in this cluster (${names}). The run pauses while that pod moves, and a restore has to be run from outside.`,
        fix: "Keep a machine outside the cluster with upkeel.yaml and the SSH key.",
      }),
    ),
  ];
}
