import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { buttonsOf, startSlackStandIn, textOf } from "../../src/demo/slack/stand-in.ts";
import { MINUTE } from "../../src/runtime/clock.ts";
import { slackEnv, spawnBot } from "../bot-process.ts";
import { startPostgres } from "../postgres-server.ts";
import { labConfig } from "./config.ts";
import { until } from "./harness/commands.ts";

export const REQUESTER = "U0REQUESTER";
export const APPROVER = "U0APPROVER";
export const CHANNEL = "C0UPGRADES";

const LONG = 15 * MINUTE;

/** Two people in the Slack stand-in, and real `upkeel serve` processes on a PostgreSQL server, for a lab cluster. */
export async function startTeam(cluster, { replicas = 1, settings = {} } = {}) {
  const users = [
    { id: REQUESTER, name: "requester" },
    { id: APPROVER, name: "approver" },
  ];
  const slack = await startSlackStandIn({ users, channels: [{ id: CHANNEL, name: "upgrades" }] });
  const postgres = await startPostgres();
  const pool = new pg.Pool({ connectionString: postgres.url });
  const directory = await mkdtemp(join(tmpdir(), "upkeel-team-"));
  const config = join(directory, "upkeel.yaml");
  await writeFile(config, labConfig(cluster, CHANNEL, [REQUESTER, APPROVER], settings));

  const bots = [];
  async function addReplica() {
    const connected = slack.connections();
    bots.push(spawnBot(config, { ...slackEnv(slack), DATABASE_URL: postgres.url }));
    await until("the bot to connect", async () => {
      if (slack.connections() <= connected) throw new Error("it has not");
    });
  }
  for (let count = 0; count < replicas; count++) await addReplica();

  const cards = () => slack.messages().filter((each) => !each.thread_ts && each.text.includes("Upgrade prod "));
  const state = () => cards().at(-1)?.text.split(": ").at(-1);
  const thread = () => slack.thread(cards().at(-1)).map(textOf).join("\n");
  const type = (text, user = REQUESTER) => slack.command({ user, channel: CHANNEL, text });

  /** Waits for the newest card to reach a state, and fails at once, with the thread, if the run fails instead. */
  async function reaches(wanted, within = LONG) {
    await slack.until(() => [wanted, "failed"].includes(state()), within);
    if (state() === wanted) return textOf(cards().at(-1));
    const { rows } = await pool.query("SELECT log FROM events WHERE log IS NOT NULL ORDER BY id DESC LIMIT 1");
    throw new Error(`The run failed.\n${textOf(cards().at(-1))}\n${thread()}\n${rows[0]?.log.slice(-6000)}`);
  }

  async function press(label, user = APPROVER) {
    const message = await slack.until(
      () =>
        cards()
          .slice(-1)
          .find((each) => buttonsOf(each).includes(label)),
      MINUTE,
    );
    await slack.click({ user, message, label });
  }

  const leaves = (was) => slack.until(() => state() !== was);

  return {
    ...{ slack, bots, config, addReplica, cards, thread, type, press, reaches, leaves },
    sql: async (text) => (await pool.query(text)).rows,
    /** Resolves with the text of the new card. */
    async request(version) {
      const before = cards().length;
      await type(`prod ${version}`);
      return textOf(await slack.until(() => cards()[before], MINUTE));
    },
    /** Waits for a replica to log that a step has begun, and resolves with that replica. */
    begins(step) {
      const seen = new Map(bots.map((bot) => [bot, bot.log.length]));
      const began = (bot) =>
        bot.log.slice(seen.get(bot)).some((line) => line.msg === "step started" && step.test(line.step));
      // A failure that was on the card already is about to be retried, and does not end the wait.
      let hasMoved = false;
      async function look() {
        hasMoved ||= state() !== "failed";
        return bots.find(began) ?? (hasMoved && state() === "failed" ? undefined : Promise.reject(new Error(thread())));
      }
      return until(`${step} to begin`, look, LONG).then((bot) => bot ?? reaches("running"));
    },
    /** The rollback form, once it has its routes. */
    form: (user = APPROVER) =>
      slack.until(() => [slack.modal(user)].find((view) => view && /Run \d+ on/.test(textOf(view))), 2 * MINUTE),
    async stop() {
      await Promise.all(bots.map((bot) => bot.stop()));
      await pool.end();
      await Promise.all([slack.close(), postgres.stop(), rm(directory, { recursive: true })]);
    },
  };
}

/** By node: `<kubelet version> <Ready or NotReady>`, and `cordoned` if it is. */
export async function nodeStates(cluster) {
  const { items } = JSON.parse(await cluster.kubectl("get", "nodes", "-o", "json"));
  const describe = ({ spec, status }) => {
    const ready = status.conditions.some(({ type, status }) => type === "Ready" && status === "True");
    return `${status.nodeInfo.kubeletVersion} ${ready ? "Ready" : "NotReady"}${spec.unschedulable ? " cordoned" : ""}`;
  };
  return Object.fromEntries(items.map((node) => [node.metadata.name, describe(node)]));
}

export const allReadyOn = (cluster, version) =>
  Object.fromEntries(cluster.nodes.map((node) => [node, `${version} Ready`]));

export const apiVersion = async (cluster) => JSON.parse(await cluster.kubectl("get", "--raw", "/version")).gitVersion;

/** Each start of a job on a node, in order. A job that was started again keeps its earlier output, and counts twice. */
export async function jobsStarted(cluster, node) {
  const starts = await cluster.on(
    node,
    "cd /var/lib/upkeel/jobs; shopt -s nullglob; ls -tr */*/script */*/earlier-output",
  );
  return starts.split("\n").map((path) => path.split("/")[1]);
}

/** By kubeadm's own record: it makes one such directory each time that it upgrades a control-plane node. */
export const kubeadmUpgrades = async (cluster, node) =>
  Number(await cluster.on(node, "find /etc/kubernetes -name 'kubeadm-backup-manifests-*' | wc -l"));
