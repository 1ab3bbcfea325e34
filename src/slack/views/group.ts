import { bySeverity } from "../../checks/finding.ts";
import type { GroupDetails, MemberView, TicketView } from "../../runs/ticket-view.ts";
import { counted } from "../../runtime/words.ts";
import { type Content, content, context, listOf, section } from "../blocks.ts";
import { type Absent, code, joined, type Markup, md, name, present, sizeOf, upTo } from "../text.ts";
import { findingLine, pagesOf } from "./findings.ts";
import { scopeLine } from "./outline.ts";
import { procedureLines } from "./procedure.ts";
import { sharedEntries } from "./shared-entries.ts";
import type { Face } from "./ticket-face.ts";
import { timingLines, windowWords } from "./timing.ts";
import { STATES, some, versions } from "./words.ts";

const MEMBERS_SIZE = 2700;
const RISKS_SIZE = 1800;

function standingOf({ outline, run, note }: MemberView): Markup | Absent {
  if (run) return run.state !== "succeeded" && md`${STATES[run.state].label} · run ${run.id}`;
  if (!outline) return undefined;
  return note ? upTo(200, note) : !outline.window.open && windowWords(outline.window);
}

function memberLine(member: MemberView): Markup {
  const { cluster, outline, run } = member;
  const change = outline ? versions(outline) : md`has the newest patch`;
  const icon = run ? STATES[run.state].icon : outline ? "▫️" : "✅";
  const standing = standingOf(member);
  return joined([md`${icon} *${name(cluster)}* ${change}`, standing && md`      ↳ ${standing}`], "\n");
}

/** Every cluster if there is room. Otherwise a count for each ring, and the clusters that are being worked on. */
function ringLines(members: readonly MemberView[]): Markup | undefined {
  const rings = [...new Set(members.map(({ ring }) => ring))].map((ring) => ({
    title: md`*Ring ${ring + 1}*`,
    all: members.filter((member) => member.ring === ring),
  }));
  const whole = joined(
    rings.flatMap(({ title, all }) => [title, ...all.map(memberLine)]),
    "\n",
  );
  if (members.length <= 20 && sizeOf(whole.text) <= MEMBERS_SIZE) return whole;
  const isDone = ({ outline, run }: MemberView) => !outline || run?.state === "succeeded";
  const lines = rings.flatMap(({ title, all }) => {
    const left = all.filter((member) => !isDone(member));
    const targets = [...new Set(left.flatMap(({ outline }) => outline?.to ?? []))];
    const due = left.length > 0 && md`${left.length} to patch, to ${some(targets, 2, (to) => upTo(20, to))}`;
    const patched = all.filter(({ run }) => run?.state === "succeeded").length;
    const current = all.length - left.length - patched;
    const counts = joined([patched > 0 && md`${patched} patched`, due, current > 0 && md`${current} up to date`]);
    const busy = left.filter(({ run }) => run);
    busy.sort((a, b) => Number(b.run?.state === "failed") - Number(a.run?.state === "failed"));
    return [md`${title}: ${counts}`, listOf(busy, memberLine, 500)];
  });
  return listOf(present(lines), (line) => line, MEMBERS_SIZE);
}

/** A warning that many clusters share is given once. */
function riskLines(members: readonly MemberView[]): Markup[] {
  const clustersBy = new Map<string, string[]>();
  for (const { cluster, outline } of members) {
    for (const { severity, summary } of outline?.findings ?? []) {
      if (severity === "note") continue;
      const clusters = clustersBy.get(summary) ?? [];
      clustersBy.set(summary, clusters);
      clusters.push(cluster);
    }
  }
  return [...clustersBy].map(([summary, clusters]) => md`⚠️ ${some(clusters, 3, name)}: ${upTo(400, summary)}`);
}

/** Clusters with the same plan share an entry. */
function planLines(members: readonly MemberView[]): Markup[] {
  const plans = members.flatMap(({ cluster, ring, outline }) => {
    if (!outline) return [];
    const facts = [md`${versions(outline)} · ring ${ring + 1}`, scopeLine(outline), ...timingLines(outline, ring > 0)];
    const findings = bySeverity(outline.findings).map((each) => findingLine({ ...each, fix: "" }));
    return [{ cluster, lines: [joined(facts, "\n"), ...procedureLines(outline), ...findings] }];
  });
  return sharedEntries(plans).flatMap(({ heading, lines }) => [md`\n${heading}`, ...lines]);
}

export function groupFace({ group, members, approval }: TicketView & GroupDetails): Face {
  const risks = listOf(riskLines(members), (line) => line, RISKS_SIZE, md`in the thread`);
  return {
    title: md`Patch of group ${name(group)}`,
    states: {},
    facts: [],
    blocks: [
      section(ringLines(members)),
      approval &&
        section(
          md`Each cluster's plan is in the thread. They run ring by ring, in their own windows, and the first failure halts the rest.`,
        ),
      approval && (risks ? section(md`*At risk*`, risks) : section(md`*At risk:* the checks found nothing`)),
    ],
    footnote: undefined,
    // Once the question is answered, these stay in Slack as they are: a record of what was shown.
    pages: approval ? pagesOf(planLines(members), "Each cluster's plan") : [],
  };
}

export function groupBlockedReply(group: string, members: readonly MemberView[], slash: string): Content {
  const atFault = members.filter(({ note }) => note);
  const summary = md`⛔ Nothing was requested: ${atFault.length} of the ${counted(members.length, "cluster")} in ${name(group)} cannot be patched now.`;
  return content(
    summary,
    section(summary),
    section(listOf(atFault, ({ cluster, note = "" }) => md`*${name(cluster)}*: ${upTo(500, note)}`, 2800)),
    context(md`${code(`${slash} plan <cluster> patch`)} shows a cluster's findings with their fixes.`),
  );
}
