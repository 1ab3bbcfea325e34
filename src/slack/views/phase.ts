import type { LaneView, PhaseView, Standing } from "../../runs/view.ts";
import { formatDuration, SECOND } from "../../runtime/clock.ts";
import { redact } from "../../runtime/redact.ts";
import { type Content, content, listOf, section } from "../blocks.ts";
import { joined, type Markup, md, name, upTo, when } from "../text.ts";
import { NO_BREAK, STANDINGS, some } from "./words.ts";

const GROUP = 20;
/** A larger phase gets larger groups, so that its thread can still be read. */
const MOST_GROUPS = 25;
const FEW = 5;
const LONG_NOTE = 200;
const WORST_FIRST: Standing[] = ["failed", "running", "stopped", "pending", "done"];

/** The lanes that share one message. */
interface Part {
  id: string;
  title: Markup;
  lanes: LaneView[];
  state: Standing;
  startedAt: number;
  /** A node has several lanes in the phase, which only their stages tell apart. */
  repeats: boolean;
}

function standingOf(lanes: readonly LaneView[], phase: PhaseView): Standing {
  const worst = WORST_FIRST.find((standing) => lanes.some(({ state }) => state === standing)) ?? "done";
  // One lane has ended and the next has not begun.
  if (worst === "pending") return phase.state === "running" ? "running" : "stopped";
  return worst;
}

/** The parts that have begun. Only a phase that takes its nodes in turn is split. */
export function partsOf(phase: PhaseView): Part[] {
  const count = phase.lanes.length;
  const group = GROUP * Math.ceil(count / (GROUP * MOST_GROUPS));
  const size = phase.phase === "nodes" || phase.phase === "roll-back" ? group : count;
  const groups = Array.from({ length: count && Math.ceil(count / size) }, (_, index) => index * size);
  const repeats = new Set(phase.lanes.map(({ target }) => target)).size < count;
  return groups.flatMap((first) => {
    const lanes = phase.lanes.slice(first, first + size);
    const starts = lanes.flatMap(({ startedAt }) => startedAt ?? []);
    if (starts.length === 0) return [];
    const range = count > size ? md` (${first + 1}–${first + lanes.length} of ${count})` : md``;
    const title = md`${upTo(100, phase.title)}${range}`;
    const startedAt = starts.reduce((a, b) => Math.min(a, b));
    return [{ id: `${phase.id}:${first}`, title, lanes, state: standingOf(lanes, phase), startedAt, repeats }];
  });
}

const duration = (ms: number) => ms >= SECOND && md`${formatDuration(ms)}`;

function laneLine(lane: LaneView, showStage: boolean): Markup {
  const { state, target, stage, current, startedAt, finishedAt } = lane;
  const head = md`${STANDINGS[state]} ${name(target)}`;
  if (!current) {
    const took = state === "done" && startedAt && finishedAt && duration(finishedAt - startedAt);
    return joined([head, showStage && upTo(60, stage), took]);
  }
  const { title, attempt = 1, note } = current;
  const since = state === "running" && note && current.startedAt && md`since ${when(current.startedAt, "time")}`;
  const line = joined([md`${head}: ${upTo(100, title)}`, attempt > 1 && md`attempt ${attempt}`, since]);
  const quoted = lane.notes.find((each) => each.note.length > LONG_NOTE && note?.includes(each.note));
  const said = quoted ? note?.replace(quoted.note, "see below") : note;
  return joined([line, said && md`      ↳ ${upTo(300, said)}`], "\n");
}

/** A long note, such as the changes to commit to Git, gets a line for each of its clauses. */
function noteLines({ target, title, note }: LaneView["notes"][number] & { target: string }): Markup {
  const head = md`ℹ️ ${name(target)}: ${upTo(100, title)}:`;
  if (note.length <= LONG_NOTE) return md`${head} ${upTo(500, note)}`;
  const clauses = redact(note)
    .split(/\n|; (?=[\w.]+: )|\. (?=[A-Z])/)
    .filter(Boolean);
  return joined([head, listOf(clauses, (clause) => md`•${NO_BREAK}${upTo(500, clause)}`, 2400)], "\n");
}

type Bunch = [LaneView, ...LaneView[]];

/** Lanes that stand at the same point, with nothing of their own to say, share a line once there are many. */
function bunched(lanes: readonly LaneView[]): Bunch[] {
  const bunches = new Map<string | LaneView, Bunch>();
  for (const lane of lanes) {
    const { state, stage, current } = lane;
    const standsOut = current?.note || (current?.attempt ?? 1) > 1 || (state === "done" && lanes.length <= GROUP);
    const key = standsOut ? lane : JSON.stringify([state, stage, current?.title]);
    const bunch = bunches.get(key);
    if (bunch) bunch.push(lane);
    else bunches.set(key, [lane]);
  }
  return [...bunches.values()].flatMap((bunch) => (bunch.length > FEW ? [bunch] : bunch.map((lane): Bunch => [lane])));
}

function bunchLine(bunch: Bunch, showStage: boolean): Markup {
  const [lane] = bunch;
  if (bunch.length === 1) return laneLine(lane, showStage);
  const head = md`${STANDINGS[lane.state]} ${some(bunch, 1, ({ target }) => name(target))}`;
  return lane.current
    ? md`${head}: ${upTo(100, lane.current.title)}`
    : joined([head, showStage && upTo(60, lane.stage)]);
}

export function phaseMessage({ title, lanes, state, startedAt, repeats }: Part): Content {
  const done = lanes.filter((lane) => lane.state === "done").length;
  const end = lanes.reduce((latest, { finishedAt = 0 }) => Math.max(latest, finishedAt), startedAt);
  const extent = state === "done" ? duration(end - startedAt) : md`${done} of ${lanes.length} done`;
  const line = (bunch: Bunch) => bunchLine(bunch, repeats);
  const worstFirst = lanes.toSorted((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state));
  // In a long list, trouble goes first, where it is neither overlooked nor cut.
  const crowded = lanes.length > 2 * FEW || lanes.filter(({ current }) => current?.note).length > 3;
  const notes = lanes.flatMap(({ target, notes }) => notes.map((note) => ({ target, ...note })));
  const only = state === "done" && lanes.length === 1 && lanes[0];
  return content(
    md`${title}: ${state}`,
    section(
      joined([md`${STANDINGS[state]} *${title}*`, only && name(only.target), extent]),
      !only && listOf(bunched(crowded ? worstFirst : lanes), line, lanes.length > GROUP ? 900 : 2600),
    ),
    section(listOf(notes, noteLines, 2800)),
  );
}
