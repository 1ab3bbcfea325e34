import { z } from "zod";
import type { ClusterConfig } from "../config/config.ts";
import type { Access } from "../hosts/access.ts";
import type { Query } from "../hosts/host.ts";
import type { KubeApi } from "../kube/api.ts";
import { find, list, metadata } from "../kube/calls.ts";
import { serverVersion } from "../kube/system.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { sh } from "../runtime/shell.ts";
import { openCapi } from "./capi/driver.ts";
import type { OpenDriver } from "./driver.ts";
import { openKubeadm } from "./kubeadm/driver.ts";
import { openRancher } from "./rancher/driver.ts";
import { askAnyHost } from "./rollout/reach.ts";
import { openSealos } from "./sealos/driver.ts";

const DRIVERS = new Map<string, OpenDriver>([
  ["kubeadm", openKubeadm],
  ["sealos", openSealos],
  ["rke2", openRancher("rke2")],
  ["k3s", openRancher("k3s")],
  ["capi", openCapi],
]);

export function driverFor(cluster: string, distribution: string): OpenDriver {
  const driver = DRIVERS.get(distribution);
  if (driver) return driver;
  throw new UpkeelError("unknown-distribution", `${cluster}: upkeel cannot upgrade a "${distribution}" cluster.`, {
    fix: `It supports ${[...DRIVERS.keys()].join(", ")}.`,
  });
}

/** Units come before files, which outlive an uninstall. A stopped server that is enabled still counts. */
const detect: Query<string> = {
  kind: "detect",
  params: {},
  script: sh`
has_unit() {
  { systemctl list-units --state=active,activating --no-legend --plain "$@"
    systemctl list-unit-files --state=enabled --no-legend "$@"; } 2>/dev/null | grep -c . >/dev/null
}
if has_unit rke2-server.service rke2-agent.service; then field distribution rke2
elif has_unit 'k3s*.service'; then field distribution k3s
elif [[ -d /var/lib/sealos/data ]]; then field distribution sealos
else field distribution kubeadm; fi`,
  schema: z.object({ distribution: z.string() }).transform(({ distribution }) => distribution),
};

async function managesByCapi(api: KubeApi, name: string): Promise<boolean> {
  const group = "/apis/cluster.x-k8s.io";
  const served = await find(api, group, z.object({ preferredVersion: z.object({ version: z.string() }) }));
  if (!served) return false;
  const clusters = await list(api, `${group}/${served.preferredVersion.version}/clusters`, z.object({ metadata }));
  return clusters.some((cluster) => cluster.metadata.name === name);
}

/** What the config says, or else what one of its `hosts` shows, or else what its `kubeconfig` leads to. */
export async function distributionOf(config: ClusterConfig, access: Access): Promise<string> {
  if (config.distribution) return config.distribution;
  if (config.capi) return "capi";
  const api = config.hosts.length ? undefined : access.managed?.manager();
  if (!api) return askAnyHost(config, access, detect, "its distribution cannot be detected");
  if (await managesByCapi(api, config.name)) return "capi";
  return /\+(rke2|k3s)/.exec(await serverVersion(api))?.[1] ?? "kubeadm";
}
