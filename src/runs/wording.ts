import type { NewEvent } from "../store/events.ts";
import type { FreezeView, TicketState } from "./ticket-view.ts";
import type { Action, FailureView, Person, RunEvent, RunState } from "./view.ts";

export const LABELS: Record<Action, string> = {
  approve: "Approve",
  reject: "Reject",
  cancel: "Cancel",
  pause: "Pause",
  resume: "Resume",
  retry: "Retry",
  "roll-back": "Roll back",
  abandon: "Abandon",
};

/** Each reads after `Run 7`. */
export const STANDINGS: Record<RunState, string> = {
  "needs-approval": "needs approval",
  staging: "is staging",
  waiting: "is waiting for its window",
  running: "is running",
  paused: "is paused",
  failed: "has failed",
  "rolling-back": "is rolling back",
  releasing: "is letting go of the cluster",
  succeeded: "has succeeded",
  "rolled-back": "was rolled back",
  rejected: "was rejected",
  expired: "has expired",
  cancelled: "was cancelled",
  abandoned: "was abandoned",
};

/** Each reads after `Request 7`. */
export const TICKET_STANDINGS: Record<TicketState, string> = {
  "needs-approval": "needs approval",
  active: "is in force",
  over: "is over",
  halted: "has halted",
  rejected: "was rejected",
  expired: "has expired",
  cancelled: "was cancelled",
};

const HAPPENINGS: Record<RunEvent["kind"], string> = {
  requested: "Requested",
  approved: "Approved",
  rejected: "Rejected",
  "cancel-asked": "Cancel asked for",
  "pause-asked": "Pause asked for",
  resumed: "Resumed",
  retried: "Retried",
  "rollback-asked": "Rollback asked for",
  "abandon-asked": "Abandon asked for",
  recovered: "Recovered from the nodes' backups",
  froze: "Frozen",
  unfroze: "Freeze lifted",
  "approval-needed": "Approval needed",
  expired: "The request expired",
  staged: "Staged",
  started: "Started",
  replanned: "Planned again",
  "taken-over": "Taken over from a process that went silent",
  "window-closed": "Stopped until the next window",
  frozen: "Held by a freeze",
  "no-time": "Waiting for a window with enough time",
  "decision-needed": "A decision is needed",
  reminder: "Starting soon",
  nudge: "Still waiting for approval",
  halted: "Halted",
  paused: "Paused",
  failed: "Failed",
  succeeded: "Succeeded",
  "rolled-back": "Rolled back",
  cancelled: "Cancelled",
  abandoned: "Abandoned",
};

export const nameOf = ({ via, id }: Person): string => (via === "slack" ? `@${id}` : `${id} (break-glass)`);

/** `Approved by @U0AAAAAAA` */
export const headline = ({ kind, by }: Pick<NewEvent, "kind" | "by">): string =>
  `${HAPPENINGS[kind]}${by ? ` by ${nameOf(by)}` : ""}`;

export const utcTime = (ms: number): string => `${new Date(ms).toISOString().slice(0, 16).replace("T", " ")} UTC`;

/** Ends with the freeze's reason, in its author's words. */
export const describeFreeze = ({ end, reason }: FreezeView): string => `the freeze until ${utcTime(end)}: ${reason}`;

/** upkeel's own refusals have no cause either, but they come with a fix and no evidence, and say it all. */
export const isUnexplained = ({ cause, fix, evidence }: FailureView): boolean =>
  !cause && (!fix || evidence.length > 0);

export const noCause = ({ evidence }: FailureView): string =>
  `not known, as no rule matched.${evidence.length ? " These lines are the likeliest:" : ""}`;
