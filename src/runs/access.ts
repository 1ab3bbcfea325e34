import { setTimeout as delay } from "node:timers/promises";
import type { ClusterConfig } from "../config/config.ts";
import { SECOND } from "../runtime/clock.ts";
import { messageOf, UpkeelError } from "../runtime/errors.ts";
import type { Run } from "../store/runs.ts";
import { type Context, configOf } from "./context.ts";
import type { Actor } from "./runs.ts";
import type { Action, Person } from "./view.ts";
import { LABELS, nameOf } from "./wording.ts";

export const MOST_CHARACTERS = 1000;

/** A decision does not wait longer than this for a name. */
const NAME_WITHIN = 3 * SECOND;

/** It may ask Slack, so call it before a row is held. */
export async function personOf({ nameOf: lookUp, log }: Context, actor: Actor): Promise<Person> {
  if (actor.via === "cli") return actor;
  const { via, id } = actor;
  if (!lookUp) return { via, id };
  const name = await Promise.race([lookUp(id), delay(NAME_WITHIN, undefined, { ref: false })]).catch((error) =>
    log.warn({ user: id }, `could not look up a name: ${messageOf(error)}`),
  );
  return name ? { via, id, name } : { via, id };
}

export const isSame = (a: Person, b: Person): boolean => a.via === b.via && a.id === b.id;

const mentions = (ids: readonly string[]): string => ids.map((id) => nameOf({ via: "slack", id })).join(", ");

export function checkLength(what: string, text: string): void {
  if (text.length <= MOST_CHARACTERS) return;
  throw new UpkeelError("too-long", `The ${what} has ${text.length} characters, and the limit is ${MOST_CHARACTERS}.`);
}

export function reasonIn(typed = ""): string {
  const reason = typed.trim();
  checkLength("reason", reason);
  return reason;
}

/** Whether the user is one of `allowed`, or in one of its groups. `unread`: the groups that Slack did not list. */
export async function lookAmong(context: Context, user: string, allowed: readonly string[]) {
  const unread: string[] = [];
  if (allowed.includes(user)) return { found: true, unread };
  for (const group of allowed.filter((id) => id.startsWith("S"))) {
    try {
      if ((await context.groupMembers(group)).includes(user)) return { found: true, unread };
    } catch (error) {
      context.log.warn({ group }, `could not list a user group: ${messageOf(error)}`);
      unread.push(group);
    }
  }
  return { found: false, unread };
}

async function requireAmong(context: Context, user: string, allowed: readonly string[], refusal: string) {
  const { found, unread } = await lookAmong(context, user, allowed);
  if (found) return;
  const fix = unread.length
    ? `Slack did not list the members of ${mentions(unread)}. Try again, or check the app's usergroups:read scope.`
    : `Ask ${mentions(allowed)}.`;
  throw new UpkeelError("forbidden", refusal, { fix });
}

export function requireBreakGlass(cluster: ClusterConfig | undefined, actor: Actor): void {
  if (actor.via !== "cli") throw new UpkeelError("forbidden", "This can only be done from the command line.");
  if (cluster?.breakGlass === false) {
    throw new UpkeelError("forbidden", `upkeel.yaml sets breakGlass: false for ${cluster.name}.`, {
      fix: "Use Slack for this cluster.",
    });
  }
  if (!actor.id.trim() || !actor.reason.trim()) {
    throw new UpkeelError("forbidden", "A break-glass command needs a name and a reason.", {
      fix: "Give --reason and --as some text.",
    });
  }
  checkLength("reason", actor.reason);
  checkLength("name", actor.id);
}

export async function requireRequester(context: Context, cluster: ClusterConfig, actor: Actor): Promise<void> {
  if (actor.via === "cli") return requireBreakGlass(cluster, actor);
  const { name, requesters, approvers, channel } = cluster;
  if (!requesters && actor.channel === channel) return;
  const refusal = requesters
    ? `You are not among the requesters or approvers of ${name}.`
    : `Outside the channel of ${name}, only its approvers may do that.`;
  await requireAmong(context, actor.id, [...(requesters ?? []), ...approvers], refusal);
}

export async function requireApprover(
  context: Context,
  cluster: ClusterConfig,
  action: Action | "unfreeze",
  user: string,
) {
  const who = action === "cancel" ? "whoever asked, or an approver" : "an approver";
  const what = action === "unfreeze" ? "Lifting a freeze" : LABELS[action];
  await requireAmong(context, user, cluster.approvers, `${what} needs ${who} of ${cluster.name}.`);
}

/** For a person who would approve what they asked for. */
export function refuseOwn({ name, approvers, selfApprove }: ClusterConfig): void {
  if (selfApprove) return;
  throw new UpkeelError("forbidden", "You asked for this, so someone else must approve it.", {
    fix: `The approvers of ${name} are ${mentions(approvers)}.`,
  });
}

/** Whose request Cancel would withdraw. */
function askerOf({ course, requester }: Run): Person | undefined {
  if (course.asking) return course.asking.askedBy;
  return course.later.length ? undefined : requester;
}

export async function authorise(context: Context, run: Run, action: Action, actor: Actor): Promise<void> {
  if (actor.via === "cli") {
    const ends = action === "abandon" || action === "cancel" || action === "reject";
    return requireBreakGlass(ends ? context.config.clusters[run.cluster] : configOf(context, run.cluster), actor);
  }
  const cluster = configOf(context, run.cluster);
  if (action === "pause") return requireRequester(context, cluster, actor);
  const asker = askerOf(run);
  const own = asker !== undefined && isSame(asker, actor);
  if (action === "cancel" && own) return;
  if (action === "approve" && own && run.course.asking) refuseOwn(cluster);
  await requireApprover(context, cluster, action, actor.id);
}
