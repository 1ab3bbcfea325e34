import { once } from "node:events";
import { startStage } from "../demo/demo.ts";
import { scenario, TOUR } from "../demo/scenario.ts";
import { createLog } from "../runtime/log.ts";
import { startBot } from "./bot.ts";
import { table } from "./table.ts";
import { print, type Terminal } from "./terminal.ts";

type Console = Pick<Terminal, "stdout" | "signals">;

/** Serves the demo until it is interrupted. */
export async function runDemo({ port }: { port?: number }, { stdout, signals }: Console): Promise<void> {
  const stage = await startStage({ ...scenario(), startBot, port, log: createLog("fatal") });
  const interrupted = Promise.race(["SIGTERM", "SIGINT"].map((name) => once(signals, name)));
  print(stdout, [
    `Open ${stage.url}`,
    "",
    "The bot is real. Everything around it is simulated: Slack, the people and the clusters, whose time runs fast.",
    "Ask as the requester, then switch to the approver to approve.",
    "",
    ...table(TOUR.map(([command, result]) => [`  ${command}`, result])),
    "",
    "Ctrl-C stops it, and nothing is kept.",
  ]);
  await interrupted;
  await stage.stop();
}
