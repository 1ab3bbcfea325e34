import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { stringify } from "yaml";
import { startSlackStandIn } from "../../src/demo/slack/stand-in.ts";
import { slackEnv } from "../bot-process.ts";
import { APPROVER, CHANNEL } from "../lab/team.ts";
import { startPostgres } from "../postgres-server.ts";
import { CONTROL_PLANE } from "./lean-cluster.ts";

const WARNING = 40;

export const leanConfig = (names) =>
  stringify({
    slack: { channel: CHANNEL },
    clusters: Object.fromEntries(names.map((name) => [name, { hosts: [CONTROL_PLANE], approvers: [APPROVER] }])),
  });

/** Calls `work` with a function that takes what is to be done afterwards, last first. */
export async function withCleanUp(work) {
  const cleanUps = [];
  try {
    return await work((cleanUp) => cleanUps.unshift(cleanUp));
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}

/** A PostgreSQL server, and the stand-in with these users. */
export async function startServices(userIds, onEnd) {
  const postgres = await startPostgres();
  onEnd(postgres.stop);
  const users = userIds.map((id) => ({ id, name: id.slice(2).toLowerCase() }));
  const slack = await startSlackStandIn({ users, channels: [{ id: CHANNEL, name: "upgrades" }] });
  onEnd(slack.close);
  return { slack, url: postgres.url };
}

/** lean-bot.ts as a process of its own. `troubles` has the warnings and errors in its log. */
export async function startLeanBot({ slack, url }, settings, onEnd) {
  const child = fork(join(import.meta.dirname, "lean-bot.ts"), [JSON.stringify(settings)], {
    env: { PATH: process.env.PATH, DATABASE_URL: url, ...slackEnv(slack) },
    stdio: ["ignore", "inherit", "pipe", "ipc"],
  });
  const exited = once(child, "exit");
  onEnd(() => (child.connected && child.disconnect()) || exited);
  const troubles = [];
  createInterface({ input: child.stderr }).on("line", (line) => {
    if (!line.startsWith("{") || process.env.LAB_LOG) console.error(line);
    if (line.startsWith("{") && JSON.parse(line).level >= WARNING) troubles.push(line);
  });
  await slack.until(slack.connections, 120_000);
  async function ask(question, cluster) {
    child.send([question, cluster]);
    return (await once(child, "message"))[0];
  }
  return { ask, troubles };
}
