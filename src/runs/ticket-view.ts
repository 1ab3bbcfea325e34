import type { Person, Preview, RunEvent, RunSummary } from "./view.ts";

export type TicketAction = "approve" | "reject" | "cancel";

/**
 * `active`: a window that is approved and not yet over, a freeze that is not yet over, a group under way.
 * `over`: its time has passed, or every cluster of the group is done. `cancelled`: withdrawn, or a freeze lifted.
 * `halted`: one of the group's runs failed or was called off, so no more are begun.
 */
export type TicketState = "needs-approval" | "active" | "over" | "halted" | "rejected" | "expired" | "cancelled";

/** A freeze as people are shown it. `id` is the same wherever that freeze appears. */
export interface FreezeView {
  id: string;
  start: number;
  end: number;
  reason: string;
  /** Absent for a freeze from upkeel.yaml. */
  by?: Person;
}

export interface WindowDetails {
  kind: "window";
  cluster: string;
  start: number;
  end: number;
  /** The freezes that it would beat, which make it an emergency window. The card must show every one. */
  beats: FreezeView[];
}

export interface FreezeDetails {
  kind: "freeze";
  cluster: string;
  start: number;
  end: number;
}

export interface MemberView {
  cluster: string;
  /** From 0. */
  ring: number;
  /** Absent for a cluster that has the newest patch already. */
  outline?: Omit<Preview, "plan" | "phases">;
  /** Set once its turn has come. The run has a card of its own. */
  run?: RunSummary;
  /** What it waits for, or why it has no run. */
  note?: string;
}

export interface GroupDetails {
  kind: "group";
  group: string;
  /** In ring order. */
  members: MemberView[];
}

/** A request that is not a run, with a card and a thread like a run's. All its text is untrusted. */
export type TicketView = (WindowDetails | FreezeDetails | GroupDetails) & {
  /** Tickets and runs are numbered in one series. */
  id: number;
  channel: string;
  state: TicketState;
  requester: Person;
  reason: string;
  requestedAt: number;
  revision: number;
  token: string;
  /** A freeze has none: `unfreeze` lifts it. */
  actions: TicketAction[];
  /** Set in `needs-approval`. For a group, `approvers` lists those of every cluster, and each approval needs them all. */
  approval?: { needed: number; given: Person[]; approvers: string[]; expiresAt: number };
  approvedBy: Person[];
  /** Slack users and groups to tell when a group halts. */
  notify: string[];
  /** Oldest first. */
  events: RunEvent[];
};
