import type { Finding } from "../checks/finding.ts";
import type { Failure } from "../inspect/cluster.ts";
import type { Plan, Stage } from "../planning/plan.ts";
import type { Procedure } from "../planning/procedure.ts";
import type { StepRecord } from "../planning/progress.ts";
import type { Person, RunEvent } from "../store/events.ts";
import type { RunState } from "../store/run-state.ts";
import type { WindowState } from "../windows/weekly.ts";
import type { FreezeView } from "./ticket-view.ts";

export type { Person, RunEvent, RunState };

export type Action = "approve" | "reject" | "cancel" | "pause" | "resume" | "retry" | "roll-back" | "abandon";

/** `stopped`: begun, and not being worked on now. */
export type Standing = "pending" | StepRecord["state"];

/** Counted in steps. Times are milliseconds since the epoch. */
export interface Extent {
  state: Standing;
  done: number;
  total: number;
  startedAt?: number;
  finishedAt?: number;
}

export interface LaneView extends Extent {
  /** A node, or the cluster's name. */
  target: string;
  /** Its stage's title. A node has one lane in each stage that touches it. */
  stage: string;
  /** The step that is running, failed or comes next, unless the lane is pending or done. */
  current?: {
    title: string;
    attempt?: number;
    startedAt?: number;
    /** What it waits for, or why it failed. */
    note?: string;
  };
  /** What finished steps left to say. */
  notes: { title: string; note: string }[];
}

/** Neighbouring stages of one phase. */
export interface PhaseView extends Extent {
  /** Unique in the run, and the same when the plan is made again. */
  id: string;
  phase: Stage["phase"];
  title: string;
  lanes: LaneView[];
}

export interface PlanView extends Extent, Pick<Plan, "serial" | "purpose" | "from" | "to" | "summary"> {
  phases: PhaseView[];
}

/** Weekly and one-off windows, less the freezes. */
export interface WindowView extends WindowState {
  /** The freeze that keeps it shut now. */
  freeze?: FreezeView;
  /** The cluster has left upkeel.yaml, and its windows and freezes with it. Nothing opens it then. */
  unlisted?: boolean;
}

/** When what is left of a plan will be done, if it is approved and nobody stops it. */
export interface Timing {
  /** `now`, or when the window that it starts or goes on in opens. Null: no window is in sight. */
  startsAt: "now" | number | null;
  /** When that window closes. Null: not in sight. */
  closesAt: number | null;
  /** Whether it should end before then. If not, it stops at a safe point and goes on in the next window. */
  fits: boolean;
  /** Whether the estimate draws on this cluster's past steps, or only on usual times. */
  fromHistory: boolean;
}

/** A plan as the card and `upkeel plan` describe it. */
export interface Outline extends Pick<Plan, "from" | "to" | "hops" | "controlPlanes" | "workers" | "rules"> {
  cluster: string;
  distribution: string;
  findings: Finding[];
  procedure: Procedure;
  /** The window that is open, or else the next one. */
  window: WindowView;
  /** For what is left to do, from this cluster's past steps or else usual times. Absent once nothing is. */
  estimateMs?: number;
  /** Absent once the run has ended. */
  timing?: Timing;
}

export interface Preview extends Outline {
  /** Every step is pending. */
  phases: PhaseView[];
  plan: Plan;
}

/** The approval that a run is waiting for. */
export interface ApprovalView {
  /** `upgrade`, or the route of a rollback. */
  purpose: Plan["purpose"];
  askedBy: Person;
  /** Why an earlier approval no longer covers the run, or what the rollback does. */
  why?: string;
  /** What the rollback loses, the worst first. */
  loses: string[];
  /** The blockers that approving accepts, for which each approver gives a reason. */
  accepts: Finding[];
  needed: number;
  given: Person[];
  /** Slack users and user groups. */
  approvers: string[];
  expiresAt: number;
}

/** Its `log` is left out: `Runs.failureLog` has it. */
export interface FailureView extends Omit<Failure, "log"> {
  /** The id of its `failed` event. */
  eventId: number;
  serial: number;
  at: number;
}

/** A line of history. */
export interface RunSummary {
  id: number;
  cluster: string;
  /** Where its card belongs. */
  channel: string;
  from: string;
  to: string;
  state: RunState;
  requester: Person;
  reason: string;
  requestedAt: number;
  finishedAt?: number;
}

/** A run as people see it, from stored state alone. Its outline is the upgrade's. All its text is untrusted. */
export interface RunView extends RunSummary, Outline {
  /** Rises with every change, progress included. */
  revision: number;
  /** Goes with every action. It changes when the actions come to mean something else. */
  token: string;
  actions: Action[];
  /** Set in `needs-approval`. */
  approval?: ApprovalView;
  /** Everyone who has approved anything in this run. */
  approvedBy: Person[];
  /** Set while the run makes for a safe point, and names what follows there. */
  stopping?: "pause" | "cancel" | "window";
  /** Set in `paused` when the run stopped to ask. An approver's Resume says yes. */
  decision?: { question: string };
  /** Slack users and groups to tell of a failure or a needed decision, beside those who took part. */
  notify: string[];
  /** The group request that started it. */
  group?: { ticketId: number; name: string };
  /** The upgrade, then each rollback or release that was begun. */
  plans: PlanView[];
  /** The last of `plans`. */
  current: PlanView;
  /** Set in `failed`. */
  failure?: FailureView;
  /** Oldest first, those that were retried too. */
  failures: FailureView[];
  /** Oldest first. They are only ever added to. */
  events: RunEvent[];
}
