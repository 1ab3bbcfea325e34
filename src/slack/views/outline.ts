import type { KnownBlock } from "@slack/types";
import type { Finding } from "../../checks/finding.ts";
import type { Outline, Preview } from "../../runs/view.ts";
import { formatDuration } from "../../runtime/clock.ts";
import type { WindowState } from "../../windows/weekly.ts";
import { type Content, content, context, listOf, section } from "../blocks.ts";
import { code, counted, joined, type Markup, md, name, upTo, when } from "../text.ts";
import { some, versions } from "./words.ts";

const SEVERITIES: Record<Finding["severity"], { icon: string; rank: number }> = {
  blocker: { icon: "⛔", rank: 0 },
  warning: { icon: "⚠️", rank: 1 },
  note: { icon: "ℹ️", rank: 2 },
};

export function scopeLine({ controlPlanes, workers, rules, hops }: Outline): Markup {
  const pace = workers.length > 1 ? md`, ${Math.min(rules.maxUnavailable, workers.length)} at a time` : md``;
  const by = hops.length > 1 ? md`, by way of ${some(hops.slice(0, -1), 4, name)}` : md``;
  return md`*Nodes:* ${counted(controlPlanes.length, "control plane")}, ${counted(workers.length, "worker")}${pace}${by}`;
}

export function windowText({ open, opensAt, closesAt }: WindowState): Markup {
  if (open) return closesAt ? md`the window is open until ${when(closesAt)}` : md`any time`;
  if (!opensAt) return md`no window opens in the next two weeks`;
  return md`the window opens ${when(opensAt)}${closesAt ? md`, for ${formatDuration(closesAt - opensAt)}` : ""}`;
}

export function timingLines({ window, estimateMs }: Outline): Markup[] {
  const start = window.open && !window.closesAt ? md`as soon as it is approved` : windowText(window);
  const length = estimateMs ? md`about ${formatDuration(estimateMs)}` : md`unknown until this cluster has had a run`;
  return [md`*When:* ${start}`, md`*Takes:* ${length}`];
}

/** The worst first, in one section. */
export function risks({ findings, cluster, to }: Outline, showFix: (finding: Finding) => boolean) {
  if (findings.length === 0) return section(md`*At risk:* the checks found nothing`);
  const sorted = findings.toSorted((a, b) => SEVERITIES[a.severity].rank - SEVERITIES[b.severity].rank);
  const line = (finding: Finding) =>
    joined(
      [
        md`${SEVERITIES[finding.severity].icon} ${upTo(600, finding.summary)}`,
        showFix(finding) && finding.fix && md`      ↳ ${upTo(500, finding.fix)}`,
      ],
      "\n",
    );
  const rest = md`(${code(`upkeel plan ${cluster} ${to}`)} lists them all)`;
  return section(md`*At risk*`, listOf(sorted, line, 2500, rest));
}

/** The answer to `plan`, and to a request that a blocker stopped. */
export function planReply(preview: Preview, closing: Markup): Content {
  const title = md`Plan for ${name(preview.cluster)}: ${versions(preview)}`;
  const phases = preview.phases.map(
    ({ title, total }, index) => md`${index + 1}. ${upTo(100, title)} · ${counted(total, "step")}`,
  );
  const steps: KnownBlock | undefined = section(listOf(phases, (line) => line, 1500));
  return content(
    title,
    section(md`*${title}*`, scopeLine(preview), ...timingLines(preview)),
    steps,
    risks(preview, () => true),
    context(joined([name(preview.distribution), closing])),
  );
}
