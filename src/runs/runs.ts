import type { Overview } from "../inspect/cluster.ts";
import type { Plan } from "../planning/plan.ts";
import type { Rollback } from "../planning/rollback.ts";
import type { ChangeControl } from "./control.ts";
import type { Action, Preview, RunSummary, RunView } from "./view.ts";

export type { ClusterStatus } from "./control.ts";

export type Actor =
  /** A member of the bot's own workspace, which the caller has checked. `channel` is where they typed or clicked. */
  | { via: "slack"; id: string; channel?: string }
  /** Break-glass. `now` ignores the change windows, and never a freeze. */
  | { via: "cli"; id: string; reason: string; now?: boolean };

/** The user ids in a Slack user group. When it throws, the group admits nobody. */
export type GroupLookup = (groupId: string) => Promise<readonly string[]>;

/** A Slack user's name, for the audit. When it throws or finds none, the audit keeps the id. */
export type NameLookup = (userId: string) => Promise<string | undefined>;

/** Who acted, on which view of which run. */
export interface Click {
  runId: number;
  token: string;
  actor: Actor;
  /** Why, for the thread and the audit. Reject is the action that asks for one. */
  reason?: string;
}

/** The cluster and the version as they were typed. */
export interface Target {
  cluster: string;
  version: string;
}

/** The blockers that a person accepts by approving, by their findings' ids, and why. */
export interface Acceptance {
  ids: readonly string[];
  reason: string;
}

export interface Request extends Target {
  reason?: string;
  /** For break-glass, where the request is its own approval. */
  acceptance?: Acceptance;
  /** The plan that the person has seen and agreed to. A request that would come to another is refused. */
  shown?: Plan;
}

export interface RollbackChoice {
  route: Rollback["route"];
  /** The one that came with the route when it was shown. */
  receipt: string;
  confirmedOff?: readonly string[];
  /** A restore wants the cluster's name. */
  typedName?: string;
}

/** A route that cannot be taken has `refused`. */
export type RouteView = Pick<Rollback, "route" | "summary" | "loses" | "unreachable"> & {
  refused?: string;
  /** Stands for these losses. Choosing the route is refused with `losses-changed` once they no longer hold. */
  receipt: string;
  /** Choosing it asks for an approval by someone else. */
  needsApproval: boolean;
};

/**
 * Every rule of a run's life. A refusal changes nothing, and is an `UpkeelError` to show with `explain`. Among its codes
 * are `forbidden`, `stale`, `cluster-held`, `unknown-cluster`, `bad-version`, `name-mismatch`, `route-refused` and
 * `too-many-requests`.
 * Messages are plain text, in which a Slack user or group appears as `@U0AAAAAAA`.
 * `preview`, `request`, `overview`, `routes` and `rollBack` contact the cluster and take seconds.
 */
export interface Runs extends ChangeControl {
  preview(target: Target, actor: Actor): Promise<Preview>;
  /** A blocker that cannot be accepted makes no run. A break-glass request is approved by the person who makes it. */
  request(request: Request, actor: Actor): Promise<{ run: RunView } | { blocked: Preview }>;
  /** Every button but Roll back. Approve throws `not-accepted` unless `acceptance` names all in `approval.accepts`. */
  act(action: Exclude<Action, "roll-back">, click: Click, acceptance?: Acceptance): Promise<RunView>;
  /** Throws what `act` or `routes` would for this person and token, without contacting the cluster. */
  check(action: Action, click: Click): Promise<void>;
  /** Cheapest first. */
  routes(click: Click, confirmedOff?: readonly string[]): Promise<RouteView[]>;
  rollBack(click: Click, choice: RollbackChoice): Promise<RunView>;
  /** Makes a run of the last upgrade that left backups on the nodes, so that it can be rolled back. Break-glass. */
  recover(cluster: string, actor: Actor): Promise<RunView>;

  /** Throws `unknown-run`. */
  view(runId: number): Promise<RunView>;
  /** What a command that names only a cluster acts on: the run that holds it, or else the last that changed it. */
  latest(cluster: string): Promise<RunView | undefined>;
  /** Versions and nodes, as the cluster reports them now. */
  overview(cluster: string, actor: Actor): Promise<Overview>;
  /** Newest first. */
  history(cluster: string, limit?: number): Promise<RunSummary[]>;
  failureLog(runId: number, eventId: number): Promise<string>;
  /**
   * Calls back after this process has changed a run or a ticket, and returns the way to stop. Other processes' changes show only
   * in the `revision` column of the `runs` table.
   */
  onChange(listener: (runId: number) => void): () => void;
}
