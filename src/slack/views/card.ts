import { hardBlockers } from "../../runs/acceptance.ts";
import type { ApprovalView, LaneView, RunEvent, RunState, RunView } from "../../runs/view.ts";
import { formatDuration } from "../../runtime/clock.ts";
import { counted } from "../../runtime/words.ts";
import { hasEnded } from "../../store/run-state.ts";
import { type Content, content, context, section } from "../blocks.ts";
import { type Absent, joined, type Markup, md, name, upTo, when } from "../text.ts";
import { buttons } from "./buttons.ts";
import { cardProcedure, cardRisks, lossList } from "./findings.ts";
import { scopeLine } from "./outline.ts";
import { timingLines, timingLinesUnderWay } from "./timing.ts";
import { askingLine, PURPOSES, STATES, some, versions, who } from "./words.ts";

type Lines = (Markup | Absent)[];

const BAR = 10;
const STOPPING = {
  pause: "Pausing",
  cancel: "Cancelling",
  window: "The window has closed or a freeze has begun: stopping",
};

const ASKED_BY: Partial<Record<RunState, RunEvent["kind"]>> = {
  paused: "pause-asked",
  cancelled: "cancel-asked",
  abandoned: "abandon-asked",
};

const GOING_ON: RunEvent["kind"][] = ["resumed", "retried", "rollback-asked"];

export function approvalLines({ findings }: RunView, approval: ApprovalView): Lines {
  const { purpose, why, loses, accepts } = approval;
  const subject = purpose === "upgrade" ? md`Needs approval` : md`${PURPOSES[purpose]} needs approval`;
  return [
    askingLine(subject, approval),
    why && upTo(600, why),
    accepts.length > 0 && md`⛔ *Approving accepts ${counted(accepts.length, "blocker")}*, and asks for your reason.`,
    purpose === "upgrade" &&
      hardBlockers(findings).length > 0 &&
      md`⛔ *A blocker cannot be accepted.* Mend it first: after an approval, the run goes on only if it is gone.`,
    loses.length > 0 && md`*It loses*`,
    lossList(approval),
  ];
}

export const questionLines = ({ question }: { question: string }): Lines => [
  upTo(600, question),
  md`An approver's *Resume* says yes.`,
];

const stepOf = ({ current, stage }: LaneView) => current?.title ?? stage;

function progressLines({ current: { done, total, phases, purpose } }: RunView): Lines {
  const filled = total > 0 ? Math.floor((BAR * done) / total) : 0;
  const of = purpose === "upgrade" ? "" : ` to ${PURPOSES[purpose].toLowerCase()}`;
  const busy = phases.flatMap(({ lanes }) => lanes).filter(({ state }) => state === "running");
  const titles = new Set(busy.map(stepOf));
  const now =
    busy.length > 3 && titles.size === 1
      ? md`${counted(busy.length, "node")}: ${upTo(80, [...titles].join())}`
      : some(busy, 3, (lane) => md`${name(lane.target)}: ${upTo(80, stepOf(lane))}`);
  return [
    md`${"▰".repeat(filled)}${"▱".repeat(BAR - filled)} ${done} of ${total} steps${of}`,
    busy.length > 0 && md`*Now:* ${now}`,
  ];
}

/** Who stopped the run, unless it has gone on since. */
function stoppedBy({ state, events }: RunView): Markup | Absent {
  const asked = ASKED_BY[state];
  const last = events.findLast(({ kind }) => kind === asked || GOING_ON.includes(kind));
  return last?.by && last.kind === asked && md`At the request of ${who(last.by)}`;
}

function leftLine({ state, plans: [upgrade] }: RunView): Markup | Absent {
  if (state === "expired") return md`It was not approved in time.`;
  if (state !== "abandoned" || !upgrade) return undefined;
  return md`The upgrade stopped after ${upgrade.done} of ${upgrade.total} steps. The cluster may be half upgraded.`;
}

function stateLines(run: RunView): Lines {
  const { state, approval, failure, current, stopping } = run;
  if (approval) return approvalLines(run, approval);
  const label = md`*${STATES[state].label}*`;
  if (failure) {
    const cause = upTo(400, failure.cause?.summary ?? failure.message);
    return [md`${label} on ${name(failure.target)}: ${upTo(100, failure.title)}`, cause, ...progressLines(run)];
  }
  if (hasEnded(state)) {
    const how = state === "rolled-back" && current.summary && upTo(500, current.summary);
    const rejection = state === "rejected" ? run.events.findLast(({ kind }) => kind === state) : undefined;
    const why = rejection?.by && rejection.text && md`${who(rejection.by)}: ${upTo(500, rejection.text)}`;
    return [run.finishedAt ? md`${label} ${when(run.finishedAt)}` : label, how, why, stoppedBy(run), leftLine(run)];
  }
  if (run.decision) return [md`*Needs a go-ahead*`, ...questionLines(run.decision), ...progressLines(run)];
  if (state === "waiting" && run.window.freeze) return [md`*Waiting for a freeze to end*`, ...progressLines(run)];
  const phase = current.phases.find((each) => each.state === "running");
  const heading = stopping
    ? md`*${STOPPING[stopping]}* at the next safe point`
    : joined([label, state === "running" && phase && upTo(100, phase.title)]);
  return [heading, stoppedBy(run), ...progressLines(run)];
}

function timeLines(run: RunView): Lines {
  const { state, current, approval } = run;
  const upgrading = current.purpose === "upgrade" && (approval?.purpose ?? "upgrade") === "upgrade";
  if (approval) return upgrading ? timingLines(run) : [];
  // Staging may be days ahead of the window, so the clock starts with what follows it.
  const began = current.phases.find(({ phase, startedAt }) => phase !== "stage" && startedAt)?.startedAt;
  if (hasEnded(state)) {
    const { finishedAt } = current;
    return [state === "succeeded" && began && finishedAt && md`*Took:* ${formatDuration(finishedAt - began)}`];
  }
  return [began && md`*Started:* ${when(began)}`, ...(upgrading ? timingLinesUnderWay(run, !!began) : [])];
}

export function card(run: RunView): Content {
  const { icon, label } = run.decision ? { icon: "✋", label: "Needs a go-ahead" } : STATES[run.state];
  const title = md`Upgrade ${name(run.cluster)} ${versions(run)}`;
  const isBreakGlass = run.events.some(({ by }) => by?.via === "cli");
  const aboutRollback = run.current.purpose !== "upgrade" || (run.approval?.purpose ?? "upgrade") !== "upgrade";
  const approvers = aboutRollback
    ? run.approvedBy.filter(({ id }) =>
        run.events.some(({ kind, serial, by }) => kind === "approved" && serial === 0 && by?.id === id),
      )
    : run.approvedBy;
  const asker = aboutRollback && run.approval?.purpose !== "upgrade" && run.approval?.askedBy;
  return content(
    md`${isBreakGlass ? "Break-glass: " : ""}${title}: ${label.toLowerCase()}`,
    section(md`${icon} *${title}*`, isBreakGlass && md`🚨 *Break-glass:* someone acted on this run from a terminal`),
    section(...stateLines(run)),
    section(
      md`*Requested by:* ${who(run.requester)}`,
      run.group && md`*Part of:* group ${name(run.group.name)}, request ${run.group.ticketId}`,
      run.reason && md`*Reason:* ${upTo(600, run.reason)}`,
      approvers.length > 0 && md`*${aboutRollback ? "Upgrade approved" : "Approved"} by:* ${some(approvers, 5, who)}`,
      asker && md`*Rollback asked by:* ${who(asker)}`,
      scopeLine(run),
      ...timeLines(run),
    ),
    run.approval && !aboutRollback && cardProcedure(run),
    run.failure
      ? section(md`*Cluster now:* ${upTo(800, run.failure.state)}`)
      : !hasEnded(run.state) && !aboutRollback && cardRisks(run),
    buttons(run),
    context(joined([md`Run ${run.id}`, name(run.distribution), md`requested ${when(run.requestedAt)}`])),
  );
}
