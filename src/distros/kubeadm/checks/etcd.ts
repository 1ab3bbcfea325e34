import semver from "semver";
import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { minorOf } from "../../../facts/version.ts";
import { etcdCondition } from "../node/condition.ts";
import type { Subject } from "./subject.ts";

const DEFAULT_QUOTA = 2 * 1024 ** 3;

/** The minor of Kubernetes that brings a new etcd minor, and the release that etcd wants its members on before it. */
const STEPPING_STONES = [
  { minor: 34, before: "3.5.32", brings: "3.6" },
  { minor: 37, before: "3.6.11", brings: "3.7" },
];

export const etcd: Check<Subject> = {
  about: "etcd",
  finds: {
    "etcd-quorum-lost": "An etcd member is unhealthy, so restarting another could lose the quorum.",
    "etcd-nospace": "etcd has raised an alarm (a blocker), or a member is above 80% of its quota.",
    "etcd-version-path": "The run brings a new etcd minor, and a member is older than etcd advises for that.",
  },
  async run({ basis, hops, reached }) {
    const asked = reached
      .filter(({ node }) => node.controlPlane)
      .map(
        ({ host, node }) =>
          () =>
            host.read(etcdCondition(node.name)),
      );
    const [first, ...others] = asked;
    if (!first) throw new Error("no control-plane node answers.");
    const { members, alarms, statuses, quota } = await others.reduce((answer, next) => answer.catch(next), first());
    const sick = members.length
      ? members.filter(({ healthy }) => !healthy).map(({ endpoint, error }) => `${endpoint} (${error})`)
      : ["every member"];
    const limit = Number(quota) || DEFAULT_QUOTA;
    const large = statuses.filter(({ Status }) => !basis.externalEtcd && Status.dbSize > 0.8 * limit);
    const stone = STEPPING_STONES.find(({ minor }) => hops.some((hop) => minorOf(hop) === minor));
    const behind = statuses.filter(
      ({ Status }) => stone && !basis.externalEtcd && semver.lt(Status.version, stone.before),
    );
    const compact =
      "Compact and defragment etcd, run `etcdctl alarm disarm`, and raise --quota-backend-bytes if the data needs it.";
    if (alarms.length) {
      return finding("etcd-nospace", "blocker", alarms, (names) => ({
        summary: `etcd has raised an alarm, and refuses writes: ${names}.`,
        fix: compact,
      }));
    }
    return [
      ...finding("etcd-quorum-lost", "blocker", sick, (names) => ({
        summary: `etcd is unhealthy at ${names}, so it cannot spare a member for the upgrade.`,
        fix: "Mend or replace that member first.",
      })),
      ...finding(
        "etcd-nospace",
        "warning",
        large.map(({ Endpoint, Status }) => `${Endpoint} (${Math.round((100 * Status.dbSize) / limit)}%)`),
        (names) => ({
          summary: `etcd is close to its quota at ${names}, and an upgrade writes a good deal.`,
          fix: compact,
        }),
      ),
      ...finding(
        "etcd-version-path",
        "warning",
        [...new Set(behind.map(({ Status }) => Status.version))],
        (versions) => ({
          summary: `1.${stone?.minor} brings etcd ${stone?.brings}. etcd advises ${stone?.before} or later before that, and this cluster has ${versions}.`,
          fix: `Upgrade to the newest 1.${(stone?.minor ?? 1) - 1} first and look again, or set etcd.local.imageTag.`,
        }),
      ),
    ];
  },
};
