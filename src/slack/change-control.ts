import { findCluster } from "../config/find-cluster.ts";
import { hasCode, messageOf } from "../runtime/errors.ts";
import type { Span } from "../windows/spans.ts";
import { readSpan, readUntil } from "../windows/when.ts";
import type { Content } from "./blocks.ts";
import { whereTheCardIs } from "./cards.ts";
import { reasonIn } from "./command-target.ts";
import type { Desk } from "./exchange.ts";
import type { SlackActor } from "./requests.ts";
import { EXAMPLES, incomplete } from "./verbs.ts";
import { unfrozenReply } from "./views/calendar.ts";

interface Asked {
  cluster: string;
  rest: string;
}

/** None when Slack cannot name the typist's: the cluster's alone might then be the wrong one, and nobody would know. */
async function zonesFor(desk: Desk, cluster: string, user: string): Promise<string[]> {
  const theirs = findCluster(desk.config, cluster).windows.map(({ zone }) => zone);
  try {
    const { zone } = await desk.userOf(user);
    return [...new Set(zone ? [zone, ...theirs] : theirs)];
  } catch (error) {
    desk.log.warn({ user }, `could not look up a time zone, which takes the scope users:read: ${messageOf(error)}`);
    return [];
  }
}

/** Slack is asked for a zone only if the text needs one, so that a freeze in a hurry waits for nothing. */
async function readTimes(desk: Desk, verb: keyof typeof EXAMPLES, asked: Asked, user: string) {
  const now = desk.clock.now();
  // Help shows times as code, and people quote one that has a space in it.
  const text = asked.rest.replaceAll("`", "").replace(/^["“„'‘*_](.+?)["”“'’*_]/, "$1");
  const read = (zones: string[]) => (verb === "window" ? readSpan : readUntil)(text, { now, zones });
  let span: Span & { rest: string };
  try {
    span = read([]);
  } catch (error) {
    if (!hasCode(error, "when.no-zone")) throw error;
    span = read(await zonesFor(desk, asked.cluster, user));
  }
  const reason = reasonIn(span.rest);
  if (reason) return { ...span, reason };
  throw incomplete("reason", `${desk.config.slack.command} ${verb} ${asked.cluster} ${EXAMPLES[verb]}`);
}

export async function askForWindow(desk: Desk, asked: Asked, actor: SlackActor): Promise<Content | undefined> {
  const { from, to, reason } = await readTimes(desk, "window", asked, actor.id);
  const window = { cluster: asked.cluster, start: from, durationMs: to - from, reason };
  return whereTheCardIs(desk, await desk.runs.requestWindow(window, actor), actor.channel);
}

export async function freeze(desk: Desk, asked: Asked, actor: SlackActor): Promise<Content | undefined> {
  const { to, reason } = await readTimes(desk, "freeze", asked, actor.id);
  const ticket = await desk.runs.freeze({ cluster: asked.cluster, until: to, reason }, actor);
  return whereTheCardIs(desk, ticket, actor.channel);
}

export async function unfreeze({ runs }: Desk, { cluster, rest }: Asked, actor: SlackActor): Promise<Content> {
  const lifted = await runs.unfreeze({ cluster, reason: reasonIn(rest) || undefined }, actor);
  return unfrozenReply(lifted.length, await runs.windows(cluster));
}
