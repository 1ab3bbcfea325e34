import { MINUTE, SECOND } from "../runtime/clock.ts";
import { shortDay } from "../windows/days.ts";
import { formatAddress } from "./address.ts";
import type { ClusterConfig, Config } from "./config.ts";

function withoutCredentials(text: string): string {
  const url = new URL(text);
  // The user name goes too: mirrors often take a token there.
  return url.username || url.password ? Object.assign(url, { username: "redacted", password: "" }).href : text;
}

function printCluster({ name: _name, drainTimeoutMs, etcdHosts, ...cluster }: ClusterConfig) {
  const { ssh, releases, maxUnavailable } = cluster;
  return {
    ...cluster,
    hosts: cluster.hosts.map(formatAddress),
    ssh: { ...ssh, jump: ssh.jump && formatAddress(ssh.jump) },
    windows: cluster.windows.map((window) => ({ ...window, days: window.days.map(shortDay) })),
    releases: "url" in releases ? withoutCredentials(releases.url) : releases.directory,
    maxUnavailable: "percent" in maxUnavailable ? `${maxUnavailable.percent}%` : maxUnavailable.nodes,
    drainTimeout: drainTimeoutMs % MINUTE ? `${drainTimeoutMs / SECOND}s` : `${drainTimeoutMs / MINUTE}m`,
    dataFiles: cluster.dataFiles.map(({ path }) => path),
    etcd: { hosts: etcdHosts.map(formatAddress) },
  };
}

/** The config in the file's own keys, with defaults filled in. As YAML or JSON it loads again, bar URL credentials. */
export function printConfig({ slack, clusters }: Config) {
  const printed = Object.values(clusters).map((cluster) => [cluster.name, printCluster(cluster)] as const);
  return { slack, clusters: Object.fromEntries(printed) };
}
