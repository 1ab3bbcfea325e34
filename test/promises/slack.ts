import { setTimeout as delay } from "node:timers/promises";
import { startSlackStandIn } from "../../src/demo/slack/stand-in.ts";
import { createRuns } from "../../src/runs/service.ts";
import { startSlack } from "../../src/slack/start.ts";
import { backlog } from "../../src/store/messages.ts";
import { APPROVERS, CHANNEL, REQUESTER } from "./world.ts";

/** Slack is reached over real sockets, so it and the sender keep a clock of their own, which only runs fast. */
const SPEED = 300;
const CATCHES_UP_WITHIN_MS = 40_000;

/** The real Slack side on the stand-in, as a replica that works on no run. */
export async function watchSlack({ config, log, note, clock: simulated }, database) {
  const [start, began] = [simulated.now(), performance.now()];
  const clock = {
    now: () => start + (performance.now() - began) * SPEED,
    sleep: (ms, signal) => delay(ms / SPEED, undefined, { signal }),
  };
  const users = [REQUESTER, ...APPROVERS].map((id) => ({ id, name: id }));
  const standIn = await startSlackStandIn({ users, channels: [{ id: CHANNEL, name: "upgrades" }], clock });
  const env = { SLACK_BOT_TOKEN: standIn.botToken, SLACK_APP_TOKEN: standIn.appToken, SLACK_API_URL: standIn.apiUrl };
  const { runs, worker } = createRuns({ config, database, clock, log });
  const side = await startSlack({ config, runs, database, env, clock, log });

  return {
    faults: standIn.faults,
    async close() {
      standIn.faults.back();
      const deadline = performance.now() + CATCHES_UP_WITHIN_MS;
      while ((await backlog(database)).length && performance.now() < deadline) await delay(10);
      await Promise.all([side.stop(), worker.stop()]);
      const cards = standIn.messages().filter(({ thread_ts }) => !thread_ts);
      const replies = cards.flatMap((card) => standIn.thread(card));
      note({ type: "text", where: "Slack", text: JSON.stringify([cards, replies]) });
      note({ type: "thread", cards: cards.length, replies: replies.map(({ text }) => text) });
      await standIn.close();
    },
  };
}
