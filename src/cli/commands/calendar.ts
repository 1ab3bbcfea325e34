import { findCluster } from "../../config/find-cluster.ts";
import { requireBreakGlass } from "../../runs/access.ts";
import { utcTime } from "../../runs/wording.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { readSpan, readUntil } from "../../windows/when.ts";
import { breakGlass, type Glass, type GlassOptions } from "../break-glass.ts";
import { lacksDatabase } from "../database.ts";
import { describeWindow, freezeInFull } from "../describe-window.ts";
import { report, type Terminal } from "../terminal.ts";
import { settingOf } from "../when.ts";

type Change = (
  glass: Glass,
  cluster: string,
  span: (read: typeof readSpan) => { from: number; to: number },
) => Promise<unknown>;

/** Each of these commands ends by saying how the cluster's window now stands. */
const changing =
  (change: Change) =>
  (terminal: Terminal, options: GlassOptions, typed: string, ...words: string[]): Promise<number> => {
    lacksDatabase(terminal, options, "this makes one there, and a bot on another will not see the change");
    return breakGlass(terminal, options, async (glass) => {
      const cluster = findCluster(glass.config, typed);
      requireBreakGlass(cluster, glass.actor);
      const result = await change(glass, cluster.name, (read) => {
        const { rest, ...span } = read(words.join(" "), settingOf(terminal, cluster.windows));
        if (!rest) return span;
        throw new UpkeelError("when.unread", `"${rest}" is not part of a time.`, {
          fix: "The reason goes in --reason.",
        });
      });
      const { window } = await glass.runs.windows(cluster.name);
      report(terminal, options, result, [`${cluster.name}: ${describeWindow(window)}`]);
      return 0;
    });
  };

export const freeze = changing(async ({ runs, actor, options, confirm }, cluster, span) => {
  const { to } = span(readUntil);
  await confirm(`Freeze ${cluster} until ${utcTime(to)}?`);
  return runs.freeze({ cluster, until: to, reason: options.reason }, actor);
});

export const unfreeze = changing(async ({ runs, actor, options, say, confirm }, cluster) => {
  const { freezes } = await runs.windows(cluster);
  say(...freezes.map((each) => `${each.by ? "Lifts" : "Leaves"} the freeze from ${freezeInFull(each)}`));
  if (freezes.some(({ by }) => by)) await confirm(`Unfreeze ${cluster}?`);
  return { lifted: await runs.unfreeze({ cluster, reason: options.reason }, actor) };
});

export const window = changing(async ({ runs, actor, options, say, confirm }, cluster, span) => {
  const { from, to } = span(readSpan);
  const beaten = (await runs.windows(cluster)).freezes.filter(({ start, end }) => start < to && from < end);
  say(...beaten.map((each) => `This overrides the freeze from ${freezeInFull(each)}`));
  await confirm(`Open a window on ${cluster} from ${utcTime(from)} to ${utcTime(to)}?`);
  return runs.requestWindow({ cluster, start: from, durationMs: to - from, reason: options.reason }, actor);
});
