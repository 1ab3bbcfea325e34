import type { Dependencies } from "../runs/context.ts";
import type { Runs } from "../runs/runs.ts";
import { createRuns } from "../runs/service.ts";
import { groupLookup, nameLookup, startSlack } from "../slack/start.ts";
import type { Terminal } from "./terminal.ts";

export interface Bot {
  runs: Runs;
  slackConnected(): boolean;
  /** Hands its runs over, then leaves Slack. The database stays open: it is the caller's. */
  stop(): Promise<void>;
}

/** `leaving` hands the runs over at once, even while the bot is still waiting for Slack to answer. */
export async function startBot(
  parts: Omit<Dependencies, "groupMembers"> & Pick<Terminal, "env">,
  leaving?: AbortSignal,
): Promise<Bot> {
  const { config, database, env, clock, log } = parts;
  const { runs, worker } = createRuns({ ...parts, groupMembers: groupLookup(env), nameOf: nameLookup(env) });
  // Before Slack, so that runs go on while Slack is out of reach.
  worker.start();
  leaving?.addEventListener("abort", worker.stop);
  try {
    const slack = await startSlack({ config, runs, database, env, clock, log });
    return { runs, slackConnected: slack.connected, stop: () => worker.stop().then(() => slack.stop()) };
  } catch (error) {
    await worker.stop();
    throw error;
  }
}
