import { bySeverity, type Finding } from "../../checks/finding.ts";
import type { ApprovalView, Outline, RunView } from "../../runs/view.ts";
import { type Content, content, fitting, inChunks, listOf, section } from "../blocks.ts";
import { code, joined, type Markup, md, upTo } from "../text.ts";
import { procedureLines } from "./procedure.ts";

const ICONS: Record<Finding["severity"], string> = { blocker: "⛔", warning: "⚠️", note: "ℹ️" };

const FINDINGS_SIZE = 2500;
const PROCEDURE_SIZE = 1200;
const PROCEDURE_TITLE = "Order and hooks";
const LOSSES_SIZE = 1200;
const SECTIONS_PER_PAGE = 3;

export function findingLine({ severity, summary, fix, acceptable }: Finding): Markup {
  const judgement = acceptable ? " (can be accepted)" : "";
  return joined(
    [md`${ICONS[severity]} ${upTo(1200, summary)}${judgement}`, fix && md`      ↳ ${upTo(800, fix)}`],
    "\n",
  );
}

export const lossLine = (loss: string): Markup => md`• ${upTo(800, loss)}`;

const planLines = ({ findings }: Outline): Markup[] => bySeverity(findings).map(findingLine);

const cardLines = ({ findings }: Outline): Markup[] =>
  bySeverity(findings).map((each) => findingLine(each.severity === "blocker" ? each : { ...each, fix: "" }));

const IN_THREAD = md`in the thread`;

function risks(lines: readonly Markup[], whereTheRestIs: Markup) {
  if (lines.length === 0) return section(md`*At risk:* the checks found nothing`);
  return section(
    md`*At risk*`,
    listOf(lines, (line) => line, FINDINGS_SIZE, whereTheRestIs),
  );
}

export const cardRisks = (run: RunView) =>
  risks(cardLines(run), run.approval ? IN_THREAD : md`(${code(`upkeel status ${run.cluster}`)} lists them all)`);

export const planRisks = (outline: Outline) => risks(planLines(outline), md`below`);

const procedure = (outline: Outline, whereTheRestIs: Markup) =>
  section(listOf(procedureLines(outline), (line) => line, PROCEDURE_SIZE, whereTheRestIs));

export const cardProcedure = (run: RunView) => procedure(run, IN_THREAD);

export const planProcedure = (outline: Outline) => procedure(outline, md`below`);

export const lossList = ({ loses }: ApprovalView) => listOf(loses, lossLine, LOSSES_SIZE, IN_THREAD);

/** All the lines, in as many messages as they take. */
export function pagesOf(lines: readonly Markup[], title: string): Content[] {
  const chunks = inChunks(lines);
  const count = Math.ceil(chunks.length / SECTIONS_PER_PAGE);
  return Array.from({ length: count }, (_, page) => {
    const heading = count > 1 ? md`${title} (${page + 1} of ${count})` : md`${title}`;
    const shown = chunks.slice(page * SECTIONS_PER_PAGE, (page + 1) * SECTIONS_PER_PAGE);
    return content(heading, section(md`*${heading}*`), ...shown.map((chunk) => section(...chunk)));
  });
}

/** Messages with the lines that do not fit in the first `size`. */
export const pagesAfter = (lines: readonly Markup[], size: number, title: string): Content[] =>
  pagesOf(lines.slice(fitting(lines, size).length), `${title}, continued`);

const restOf = (outline: Outline, findings: readonly Markup[]): Content[] => [
  ...pagesAfter(findings, FINDINGS_SIZE, "At risk"),
  ...pagesAfter(procedureLines(outline), PROCEDURE_SIZE, PROCEDURE_TITLE),
];

export const restOfPlan = (outline: Outline): Content[] => restOf(outline, planLines(outline));

/** What an approver is asked about and the card has no room for. */
export function restOfCard(run: RunView): Content[] {
  if (!run.approval) return [];
  return run.approval.purpose === "upgrade"
    ? restOf(run, cardLines(run))
    : pagesAfter(run.approval.loses.map(lossLine), LOSSES_SIZE, "It loses");
}
