import type { ClusterStatus, Waiting } from "../../runs/control.ts";
import { counted } from "../../runtime/words.ts";
import { hasEnded } from "../../store/run-state.ts";
import { type Content, content, context, inChunks, listOf, section } from "../blocks.ts";
import { code, joined, type Markup, md, name, present, upTo, when } from "../text.ts";
import { type Links, runLink } from "./replies.ts";
import { sharedEntries } from "./shared-entries.ts";
import { windowWords } from "./timing.ts";
import { STATES } from "./words.ts";

/** Slack takes five answers to a command. */
const MOST_MESSAGES = 5;
const SECTIONS_PER_MESSAGE = 3;

type Seen = NonNullable<ClusterStatus["seen"]>;

export const endOfLife = ({ date, passed }: NonNullable<Seen["endOfLife"]>): Markup =>
  passed ? md`⚠️ end of life since ${date}` : md`end of life on ${date}`;

const isLive = ({ run }: ClusterStatus) => !!run && !hasEnded(run.state);

/** All that is said of a cluster but its name. */
function describe({ seen, window, run, unreachable }: ClusterStatus, links: Links): Markup {
  const details = present([
    run &&
      joined([
        md`${STATES[run.state].icon} ${STATES[run.state].label}`,
        runLink(run.id, links),
        md`to ${name(run.to)}`,
      ]),
    unreachable && md`⚠️ out of reach: ${upTo(120, unreachable)}`,
    seen?.notReady && md`⚠️ ${seen.notReady} of ${counted(seen.nodes, "node")} not ready`,
    seen?.endOfLife && endOfLife(seen.endOfLife),
    windowWords(window),
  ]);
  const version = seen ? name(seen.version) : md`version not yet known`;
  const head = joined([version, seen?.newerPatch && md`newer patch: ${name(seen.newerPatch)}`]);
  return joined([head, ...details], "\n");
}

const urgency = (status: ClusterStatus) =>
  [status.run?.state === "failed", isLive(status), status.unreachable, status.seen?.notReady, true].findIndex(Boolean);

const NOUNS: Record<Waiting["kind"], string> = { run: "run", window: "window request", group: "group request" };

const waitingLine = ({ id, kind, subject, state }: Waiting, links: Links) =>
  md`${STATES[state].icon} ${name(subject)}: ${STATES[state].label.toLowerCase()} · ${runLink(id, links, NOUNS[kind])}`;

/** Above this many clusters, runs that have ended are left to `status <cluster>`, so that more clusters share an entry. */
const SMALL_FLEET = 30;

export function fleetReply(
  fleet: readonly ClusterStatus[],
  waiting: readonly Waiting[],
  links: Links,
  slash: string,
): Content[] {
  const summary = md`${counted(fleet.length, "cluster")}, ${counted(fleet.filter(isLive).length, "run")} under way`;
  const told = fleet.map((each) => (fleet.length <= SMALL_FLEET || isLive(each) ? each : { ...each, run: undefined }));
  told.sort((a, b) => urgency(a) - urgency(b));
  const entries = sharedEntries(told.map((each) => ({ cluster: each.cluster, lines: [describe(each, links)] })));
  const forReader = listOf(waiting, (each) => waitingLine(each, links), 2500);
  const chunks = inChunks(entries.map(({ heading, lines }) => md`${joined([heading, ...lines], "\n")}\n`)).slice(
    0,
    MOST_MESSAGES * SECTIONS_PER_MESSAGE - 1,
  );
  const left = entries.slice(chunks.flat().length).flatMap(({ clusters }) => clusters).length;
  const sections = [
    section(md`${summary}`, forReader && md`\n*Waiting for you*`, forReader),
    ...chunks.map((chunk) => section(...chunk)),
  ];
  const looks = fleet.flatMap(({ seen }) => seen?.at ?? []);
  const closing = context(
    left > 0 && md`… and ${counted(left, "more cluster")}. ${code("upkeel status")} lists them all.`,
    looks.length > 0 && md`The oldest of these readings is from ${when(Math.min(...looks))}.`,
    md`${code(`${slash} status <cluster>`)} asks a cluster now.`,
  );
  const count = Math.ceil(sections.length / SECTIONS_PER_MESSAGE);
  return Array.from({ length: count }, (_, page) => {
    const shown = sections.slice(page * SECTIONS_PER_MESSAGE, (page + 1) * SECTIONS_PER_MESSAGE);
    return content(page > 0 ? md`The fleet, continued` : summary, ...shown, page === count - 1 && closing);
  });
}
