import { type DeprecatedUse, deprecatedUses } from "../kube/deprecated-apis.ts";
import { messageOf } from "../runtime/errors.ts";
import { type Check, notChecked } from "./check.ts";
import { type Concerned, type Finding, finding } from "./finding.ts";
import { minorsAhead } from "./route.ts";
import type { Subject } from "./subject.ts";

const ABOUT = "for calls to removed APIs";
const FIND_CALLERS = "The audit log marks the callers with `k8s.io/deprecated`.";

const concerned = (uses: readonly DeprecatedUse[]): Concerned[] =>
  [...new Map(uses.map(({ name, removedIn }) => [name, `${name} (gone in 1.${removedIn})`]))]
    .map(([name, text]) => ({ name, text }))
    .toSorted((a, b) => a.name.localeCompare(b.name, "en"));

export const removedApis: Check<Subject> = {
  about: ABOUT,
  finds: {
    "removed-api-in-use":
      "An API server's metrics show calls, since it started, to an API that a minor of this run removes. Writes are a blocker that can be accepted. Reads alone are a warning, because the garbage collector and backup tools list whatever is served. An API that the running version does not yet call deprecated is not seen.",
  },
  async run(subject) {
    const minors = await minorsAhead(subject);
    if (!minors.length) return [];
    const servers = subject.apiServers.size ? [...subject.apiServers] : [["the API server", subject.api] as const];
    const unread: Finding[] = [];
    const answers = servers.map(([node, server]) =>
      deprecatedUses(server).catch((error) => {
        unread.push(notChecked(`${ABOUT} on ${node}`, messageOf(error)));
        return [];
      }),
    );
    const uses = (await Promise.all(answers)).flat().filter(({ removedIn }) => minors.includes(removedIn));
    const writes = uses.filter(({ written }) => written);
    const reads = uses.filter(({ name }) => !writes.some((write) => write.name === name));
    return [
      ...finding("removed-api-in-use", "judgement", concerned(writes), (names) => ({
        summary: `Something writes to ${names}. Those calls will fail on ${subject.plan.to}.`,
        fix: `Move the callers to a newer API version. ${FIND_CALLERS} The count lasts until an API server restarts, so accept this if they have moved.`,
      })),
      ...finding("removed-api-in-use", "warning", concerned(reads), (names) => ({
        summary: `Something reads ${names}. A tool that lists whatever is served will adapt to ${subject.plan.to}; a controller built for that version will fail.`,
        fix: `Check who reads it. ${FIND_CALLERS}`,
      })),
      ...unread.toSorted((a, b) => a.summary.localeCompare(b.summary, "en")),
    ];
  },
};
