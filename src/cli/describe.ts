import type { Finding } from "../checks/finding.ts";
import { hardBlockers, idsOf } from "../runs/acceptance.ts";
import type { RouteView } from "../runs/runs.ts";
import type { FailureView, LaneView, Outline, Preview, RunEvent, RunSummary, RunView } from "../runs/view.ts";
import { headline, isUnexplained, nameOf, noCause, STANDINGS, utcTime } from "../runs/wording.ts";
import { formatDuration } from "../runtime/clock.ts";
import { counted, listed } from "../runtime/words.ts";
import { describeWindow } from "./describe-window.ts";

const RETRY_ADVICE = {
  "may-help": "A retry may help.",
  "after-fix": "Mend this, then retry.",
  no: "A retry will not help.",
};

/** The lines that have something to say. */
const some = (...lines: (string | false | undefined)[]): string[] => lines.flatMap((line) => line || []);

const describeFinding = ({ id, severity, summary, fix, acceptable }: Finding): string[] =>
  some(
    `${severity.toUpperCase()}: ${summary}`,
    fix && `  ${fix}`,
    severity === "blocker" &&
      (acceptable ? `  An approver can accept this with a reason (--accept ${id}).` : "  This cannot be accepted."),
  );

/** The pools and hooks that a yes covers. Nothing where upkeel.yaml sets none. */
function describeProcedure({ rules, procedure: { turns, extras } }: Outline): string[] {
  if (!rules.policy) return [];
  return [
    ...turns.map(
      ({ title, nodes, atOnce, undrained }) =>
        `  ${title}: ${counted(nodes, "node")}, ${atOnce} at a time${undrained ? `, ${undrained} with no drain` : ""}`,
    ),
    ...extras.map(({ moment, title }) => `  ${moment}: ${title}`),
  ];
}

function describeOutline(outline: Outline): string[] {
  const { cluster, distribution, from, to, hops, controlPlanes, workers, rules, estimateMs } = outline;
  return [
    ...some(
      `${cluster} (${distribution}): ${[from, ...hops.slice(0, -1), to].join(" → ")}`,
      `Control plane: ${listed(controlPlanes)}`,
      workers.length > 0 && `Workers: ${listed(workers)}; at most ${rules.maxUnavailable} out at once`,
      ...describeProcedure(outline),
      `Window: ${describeWindow(outline.window)}`,
      estimateMs !== undefined && `Time to go: about ${formatDuration(estimateMs)}`,
      outline.timing?.fits === false &&
        "It will not fit in that window. It stops at a safe point, and goes on in the next.",
    ),
    ...outline.findings.flatMap(describeFinding),
  ];
}

export const describePreview = (preview: Preview): string[] => [
  ...describeOutline(preview),
  "",
  ...preview.phases.map(
    ({ title, lanes }, index) => `${index + 1}. ${title}: ${listed([...new Set(lanes.map(({ target }) => target))])}`,
  ),
];

export const describeLane = ({ target, current, state }: LaneView): string =>
  `  ${target}: ${current ? some(current.title, state !== "running" && state, current.note).join(", ") : state}`;

export const describeEvent = (event: RunEvent): string =>
  some(headline(event) + (event.by?.now ? ", ignoring the windows" : ""), event.text || event.by?.reason).join(": ");

const describeFailure = (failure: FailureView): string[] =>
  some(
    `${failure.target}: ${failure.title} failed. ${failure.message}`,
    failure.cause && `Cause: ${failure.cause.summary}`,
    isUnexplained(failure) && `Cause: ${noCause(failure)}`,
    ...failure.evidence.map((line) => `  | ${line}`),
    failure.fix && `Fix: ${failure.fix}`,
    `${failure.state} ${RETRY_ADVICE[failure.retry]}`,
  );

/** How a run stands, and what can be done about it. */
export function describeStanding(view: RunView): string[] {
  const { id, cluster, state, stopping, failure, approval, actions, findings } = view;
  const accepts = approval?.accepts.length ? ` --accept ${idsOf(approval.accepts).join(",")}` : "";
  const commands = actions.map(
    (action) => `upkeel ${action.replace("-", "")} ${cluster}${action === "approve" ? accepts : ""}`,
  );
  return some(
    `Run ${id} ${STANDINGS[state]}${stopping ? ", and will stop at the next safe point" : ""}.`,
    ...(failure ? describeFailure(failure) : []),
    approval &&
      `${nameOf(approval.askedBy)} asked for this ${approval.purpose}. It has ${approval.given.length} of ${approval.needed} approvals, and expires ${utcTime(approval.expiresAt)}.`,
    approval?.why,
    view.decision && `${view.decision.question} To say yes, resume it.`,
    approval?.purpose === "upgrade" &&
      hardBlockers(findings).length > 0 &&
      "A blocker cannot be accepted. After an approval, the run goes on only if it is gone.",
    ...(approval?.loses.map((loss) => `  Loses: ${loss}`) ?? []),
    commands.length > 0 && `On offer: ${commands.join(" | ")}`,
  );
}

export const describeRun = (view: RunView): string[] => [
  ...describeOutline(view),
  "",
  ...view.events.map((event) => `${utcTime(event.at)}  ${describeEvent(event)}`),
  "",
  ...view.current.phases.flatMap(({ title, done, total, lanes }) => [
    `${title}: ${done} of ${total} steps`,
    ...lanes.filter(({ current }) => current).map(describeLane),
    ...lanes.flatMap(({ target, notes }) => notes.map(({ note }) => `  ${target}: ${note}`)),
  ]),
  "",
  ...describeStanding(view),
];

export const describeRoute = ({ route, summary, loses, refused, unreachable }: RouteView): string[] =>
  some(
    `${route}: ${summary}`,
    ...loses.map((loss) => `  Loses: ${loss}`),
    unreachable.length > 0 && `  No answer from ${listed(unreachable)}. Name those that are off with --confirm-off.`,
    refused && `  Refused: ${refused}`,
  );

export const SUMMARY_COLUMNS = ["RUN", "STATE", "VERSIONS", "REQUESTED", "BY", "REASON"];

export const summaryCells = (run: RunSummary): string[] => [
  String(run.id),
  run.state,
  `${run.from} → ${run.to}`,
  utcTime(run.requestedAt),
  nameOf(run.requester),
  run.reason.replace(/\s+/g, " ").slice(0, 60),
];
