import { DAY, MINUTE, SECOND } from "../runtime/clock.ts";
import { shortDay } from "../windows/days.ts";
import { formatAddress } from "./address.ts";
import { printCapi } from "./capi.ts";
import type { ClusterConfig, Config } from "./config.ts";
import { type Hook, MOMENTS } from "./rollout.ts";

function withoutCredentials(text: string): string {
  const url = new URL(text);
  // The user name goes too: mirrors often take a token there.
  return url.username || url.password ? Object.assign(url, { username: "redacted", password: "" }).href : text;
}

function printDuration(ms: number): string {
  if (ms % MINUTE) return `${ms / SECOND}s`;
  return ms % DAY ? `${ms / MINUTE}m` : `${ms / DAY}d`;
}

const printLimit = (limit: ClusterConfig["maxUnavailable"]) => ("percent" in limit ? `${limit.percent}%` : limit.nodes);

const printInstant = (ms: number): string => new Date(ms).toISOString().replace(".000", "");

const printHook = (hook: Hook) => ({
  ...hook,
  for: hook.for && printDuration(hook.for),
  timeout: printDuration(hook.timeout),
});

function printCluster({
  name: _name,
  drainTimeoutMs,
  nudgeAfterMs,
  remindBeforeMs,
  etcdHosts,
  ...cluster
}: ClusterConfig) {
  const { ssh, releases, after, canary, capi } = cluster;
  return {
    ...cluster,
    hosts: cluster.hosts.map(formatAddress),
    ssh: { ...ssh, jump: ssh.jump && formatAddress(ssh.jump) },
    windows: cluster.windows.map((window) => ({ ...window, days: window.days.map(shortDay) })),
    releases: "url" in releases ? withoutCredentials(releases.url) : releases.directory,
    freezes: cluster.freezes.map(({ from, to, reason }) => ({
      from: printInstant(from),
      to: printInstant(to),
      reason,
    })),
    after: after && { cluster: after.cluster, soak: printDuration(after.soakMs) },
    nudgeAfter: printDuration(nudgeAfterMs),
    remindBefore: printDuration(remindBeforeMs),
    maxUnavailable: printLimit(cluster.maxUnavailable),
    drainTimeout: printDuration(drainTimeoutMs),
    pools: cluster.pools.map((pool) => ({
      ...pool,
      maxUnavailable: pool.maxUnavailable && printLimit(pool.maxUnavailable),
    })),
    canary: { ...canary, soak: canary.soak && printDuration(canary.soak) },
    hooks: Object.fromEntries(MOMENTS.map((moment) => [moment, cluster.hooks[moment].map(printHook)])),
    capi: capi && printCapi(capi),
    dataFiles: cluster.dataFiles.map(({ path }) => path),
    etcd: { hosts: etcdHosts.map(formatAddress) },
  };
}

/** The config in the file's own keys, with defaults filled in. As YAML or JSON it loads again, bar URL credentials. */
export function printConfig({ slack, http, paging, clusters, groups }: Config) {
  const printed = Object.values(clusters).map((cluster) => [cluster.name, printCluster(cluster)] as const);
  return {
    slack,
    http: { listen: http.listen && formatAddress(http.listen) },
    paging,
    clusters: Object.fromEntries(printed),
    groups: { ...groups },
  };
}
