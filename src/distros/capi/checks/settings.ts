import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { MOMENTS } from "../../../config/rollout.ts";
import { MINUTE } from "../../../runtime/clock.ts";
import { isSkipped } from "../../rollout/policy.ts";
import type { CapiSubject } from "./subject.ts";

export const settings: Check<CapiSubject> = {
  about: "the cluster's settings",
  finds: {
    "setting-not-for-capi":
      "upkeel.yaml has a setting that needs SSH or upkeel's own drains, or a node has the label that would skip it.",
  },
  run({ config, facts }) {
    const given: [boolean, string][] = [
      [config.hosts.length > 0, "hosts"],
      [Object.keys(config.nodes).length > 0, "nodes"],
      [config.pools.length > 0, "pools"],
      [!!config.canary.soak || config.canary.confirm, "canary"],
      [config.drain !== "always", "drain"],
      [config.drainTimeoutMs !== 10 * MINUTE, "drainTimeout"],
      [!!config.patches, "patches"],
      [config.etcdHosts.length > 0, "etcd"],
    ];
    const keys = [
      ...given.flatMap(([isSet, key]) => (isSet ? `\`${key}\`` : [])),
      ...MOMENTS.flatMap((moment) =>
        config.hooks[moment]
          .filter(({ on }) => on !== "bot" || !moment.endsWith("Run"))
          .map(({ name }) => `the ${moment} hook "${name}"`),
      ),
    ];
    const skipped = facts.nodes.filter((node) => isSkipped({ ...config, nodes: {} }, node)).map(({ name }) => name);
    return [
      ...finding("setting-not-for-capi", "blocker", keys, (all) => ({
        summary: `upkeel has no SSH to this cluster, and Cluster API drains and replaces its machines, so it cannot honour ${all}.`,
        fix: "Take that out of the cluster's section. beforeRun and afterRun hooks with `on: bot` do work, and `capi.machineTimeout` bounds a drain.",
      })),
      ...finding("setting-not-for-capi", "blocker", skipped, (names) => ({
        summary: `${names} has the label ${config.skipLabel}, but Cluster API replaces every machine of a group.`,
        fix: "Remove the label.",
      })),
    ];
  },
};
