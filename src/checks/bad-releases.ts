import semver from "semver";
import type { BadRelease } from "../config/data-schema.ts";
import { compareVersions, isOlder, newest, oldest } from "../facts/version.ts";
import { chartValue } from "../kube/helm-charts.ts";
import { listed } from "../runtime/words.ts";
import type { Check } from "./check.ts";
import { finding } from "./finding.ts";
import { servingVersions } from "./route.ts";
import type { Subject } from "./subject.ts";
import { isImage, tablesFor } from "./tables.ts";

/** A version with no revision covers all of that release's, and none of its candidates. */
const covers = ({ versions }: BadRelease, release: string): boolean =>
  versions.some((one) => compareVersions(one, release) === 0);

/** What in the cluster meets an entry's conditions. Undefined when one of them is not met. */
async function exposedBy({ when }: BadRelease, { facts, api }: Subject, from: string): Promise<string[] | undefined> {
  const { nodes, workloads } = facts;
  if (when.from && !semver.satisfies(from, when.from)) return undefined;
  const matching = workloads.filter(
    ({ key, image, desired }) =>
      desired > 0 &&
      (!when.workload || key.toLowerCase().startsWith(`${when.workload} `)) &&
      (!when.image || isImage(image, when.image)),
  );
  const [chart, value = ""] = when.chartEnables?.split(" ") ?? [];
  const enabled = chart && String(await chartValue(api, chart, value)).toLowerCase() === "true";
  const lists = [
    ...(chart ? [enabled ? [`${value} of the chart ${chart}`] : []] : []),
    ...(when.arch ? [nodes.filter(({ arch }) => arch === when.arch).map(({ name }) => name)] : []),
    ...(when.workload || when.image ? [matching.map(({ key }) => key)] : []),
  ];
  return lists.every(({ length }) => length) ? lists.flat() : undefined;
}

/** The release that mends one fault may have another. This ends, because a fix is later than what it fixes. */
function nearestGood(release: string, entries: readonly BadRelease[]): string | undefined {
  const fault = entries.find((entry) => covers(entry, release));
  return fault ? fault.fixedIn && nearestGood(fault.fixedIn, entries) : release;
}

function advice(release: string, good: string | undefined, to: string, begun: boolean): string {
  if (!good) return "No release with a fix is listed.";
  if (begun) return `The control plane has already begun on it. Finish, check for this fault, and go on to ${good}.`;
  return release === to ? `Ask for ${good} or later.` : `It is a hop on the way. Upgrade to ${good} first.`;
}

export const badReleases: Check<Subject> = {
  about: "for known bad releases",
  finds: {
    "known-bad-release":
      "The target or a hop has a known fault whose conditions this cluster meets. It names the nearest good release. A blocker that can be accepted, but a warning if the entry says so or an API server already runs that release.",
  },
  async run(subject) {
    const { plan } = subject;
    // Cluster API can make RKE2 clusters too, which only their version tells.
    const names = ["any", plan.cluster.distribution, /\+(rke2|k3s)/.exec(plan.to)?.[1]];
    const entries = tablesFor(subject.config)
      .flatMap(({ badReleases }) => badReleases)
      .filter(({ distribution }) => distribution.some((one) => names.includes(one)));
    const suspects = [...new Set([...plan.hops, plan.to])].filter((one) => entries.some((entry) => covers(entry, one)));
    if (!suspects.length) return [];

    const serving = await servingVersions(subject);
    const behind = oldest(serving);
    const exposures = await Promise.all(entries.map((entry) => exposedBy(entry, subject, behind)));
    const applying = entries.filter((_, index) => exposures[index]);
    // The kubelets still go to the target once the control plane is there.
    const ahead = suspects.filter((release) => release === plan.to || isOlder(behind, release));
    return ahead.flatMap((release) => {
      const begun = !isOlder(newest(serving), release);
      const fix = advice(release, nearestGood(release, applying), plan.to, begun);
      return applying
        .filter((entry) => covers(entry, release))
        .flatMap((entry) => {
          const exposed = exposures[entries.indexOf(entry)] ?? [];
          const severity = begun || entry.severity === "warning" ? "warning" : "judgement";
          return finding(
            "known-bad-release",
            severity,
            [{ name: `${release} ${entry.source}`, text: release }],
            () => ({
              summary: `${release} has a known fault. ${entry.problem}${exposed.length ? ` Here that means ${listed(exposed)}.` : ""}`,
              fix: `${fix} See ${entry.source}`,
            }),
          );
        });
    });
  },
};
