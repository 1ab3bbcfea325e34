import { stringify } from "yaml";

/** The text of an upkeel.yaml whose cluster `prod` is the lab's, reached through sudo and a login banner. */
export const labConfig = (cluster, channel, approvers, settings = {}) =>
  stringify({
    slack: { channel },
    ssh: { user: "ops", ...cluster.ssh },
    clusters: { prod: { hosts: [cluster.address("cp1")], approvers, releases: cluster.releases, ...settings } },
  });
