import type { Driver } from "../distros/driver.ts";
import { isOlder, minorOf } from "../facts/version.ts";
import { listNodes } from "../kube/nodes.ts";
import { serverVersion } from "../kube/system.ts";
import type { Overview } from "./cluster.ts";

export async function overviewOf(driver: Driver): Promise<Omit<Overview, "distribution">> {
  const [version, nodes] = await Promise.all([serverVersion(driver.api), listNodes(driver.api)]);
  // A mirror that is away says nothing about the cluster.
  const newest = await driver.newest?.(minorOf(version)).catch(() => undefined);
  return {
    version,
    newestPatch: newest && isOlder(version, newest) ? newest : undefined,
    nodes: nodes.map((node) => {
      const { name, controlPlane, version, ready, cordoned } = node;
      return { name, controlPlane, version, ready, cordoned, login: driver.loginTo?.(node) };
    }),
  };
}
