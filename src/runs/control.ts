import type { Actor, Click } from "./runs.ts";
import type { FreezeView, MemberView, TicketAction, TicketView } from "./ticket-view.ts";
import type { RunState, RunSummary, WindowView } from "./view.ts";

export interface Calendar {
  cluster: string;
  /** As `Outline.window`. */
  window: WindowView;
  /** The next few spans in which a run may work, with freezes taken out. Null: no such end in sight. */
  upcoming: { start: number | null; end: number | null }[];
  /** Those not yet over, soonest first. */
  freezes: FreezeView[];
  /** The approved one-off windows that are not yet over. */
  oneOffs: { ticketId: number; start: number; end: number; reason: string; emergency: boolean }[];
}

export interface ClusterStatus {
  cluster: string;
  /** The run that holds the cluster, or else its newest. */
  run?: RunSummary;
  window: WindowView;
  /** What a worker last saw there. Absent until one has reached it. */
  seen?: {
    at: number;
    version: string;
    distribution: string;
    /** Set only if it is newer than `version`. */
    newerPatch?: string;
    nodes: number;
    notReady: number;
    /** When upstream's support for this minor ends, as `2027-02-28`. Absent for a minor that upkeel does not know. */
    endOfLife?: { date: string; passed: boolean };
  };
  /** Why the last look at it failed, if it did. */
  unreachable?: string;
}

/** Something that this reader can settle. */
export interface Waiting {
  /** A run's id for `run`, else a ticket's. */
  id: number;
  kind: "run" | "window" | "group";
  /** The cluster or the group. */
  subject: string;
  channel: string;
  state: Extract<RunState, "needs-approval" | "paused" | "failed">;
}

/** One event, flat. Every value is text, and empty where it does not apply. */
export interface AuditRow {
  /** ISO 8601, UTC. */
  at: string;
  /** A group's clusters are joined by spaces. */
  cluster: string;
  /** `run`, `window`, `freeze` or `group`. */
  subject: string;
  id: string;
  /** The event's kind. */
  action: string;
  /** The person's name, or their id where the name was not to be had. */
  who: string;
  userId: string;
  /** `slack` or `break-glass`. */
  via: string;
  /** What was overridden: `windows`, `freeze`, `blockers`, `soak`, `approval`. Joined by spaces. */
  overrode: string;
  reason: string;
  /** What the run or ticket is about: `v1.30.4 to v1.30.9`. */
  what: string;
  detail: string;
  planHash: string;
  configHash: string;
}

export interface AuditQuery {
  /** Left out: all, those that have left upkeel.yaml too. */
  cluster?: string;
  since?: number;
  until?: number;
}

export interface ChangeRecord {
  filename: string;
  /** For people, as plain text. */
  text: string;
  rows: AuditRow[];
}

export interface Counts {
  /** Every state, with 0 where there is none. Those of ended runs are all-time totals. */
  runs: Record<RunState, number>;
  /** All-time, retried ones too. */
  failures: number;
  ticketsWaiting: number;
  frozenClusters: number;
  unreachableClusters: number;
  pagesUndelivered: number;
  slackBacklog: number;
}

/** What can be told of the fleet from the database and the config alone. */
export interface FleetRecords {
  /** One cluster or all of them. */
  status(cluster?: string): Promise<ClusterStatus[]>;
  /** With `at`, what would hold then of the windows and freezes that are known now. */
  windows(cluster: string, at?: number): Promise<Calendar>;
  /** Throws `unknown-ticket`. */
  ticket(ticketId: number): Promise<TicketView>;
  /** Oldest first. `auditCsv` in audit-csv.ts writes them for a spreadsheet. */
  audit(query?: AuditQuery): Promise<AuditRow[]>;
  /** With `upTo`, the record as it stood at that event, since a run that has ended can still be rolled back. */
  changeRecord(runId: number, upTo?: number): Promise<ChangeRecord>;
  counts(): Promise<Counts>;
}

/** Windows, freezes and groups. As with runs, a break-glass request is approved by the person who makes it. */
export interface ChangeControl extends FleetRecords {
  /** In force at once. Anyone who may request may freeze. */
  freeze(asked: { cluster: string; until: number; reason: string }, actor: Actor): Promise<TicketView>;
  /** Lifts every freeze that a command has set, and returns them. Throws `not-frozen` if there is none. */
  unfreeze(asked: { cluster: string; reason?: string }, actor: Actor): Promise<TicketView[]>;
  requestWindow(
    asked: { cluster: string; start: number; durationMs: number; reason: string },
    actor: Actor,
  ): Promise<TicketView>;
  /**
   * The newest patch on each cluster. It inspects them all, and so takes a while. Any blocker, or a cluster out of reach
   * or held by a run, makes no ticket: `blocked` then lists every member, those at fault with a `note`.
   */
  requestGroup(
    asked: { group: string; reason?: string },
    actor: Actor,
  ): Promise<{ ticket: TicketView } | { blocked: MemberView[] }>;
  actOnTicket(action: TicketAction, click: TicketClick): Promise<TicketView>;
  /** Throws what `actOnTicket` would for this person and token. */
  checkTicket(action: TicketAction, click: TicketClick): Promise<void>;
  /** Has the cards of these clusters' runs and tickets drawn again, since they show what upkeel.yaml says. */
  redraw(clusters: readonly string[]): Promise<void>;
  /** The runs and tickets that wait for a decision which this Slack user may take. */
  waitingOn(userId: string): Promise<Waiting[]>;
}

export type TicketClick = Omit<Click, "runId"> & { ticketId: number };
