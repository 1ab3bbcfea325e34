import pLimit from "p-limit";
import { createRuns } from "../../src/runs/service.ts";
import { UpkeelError } from "../../src/runtime/errors.ts";
import { isRecording, replicaOf } from "./replica.ts";
import { watchSlack } from "./slack.ts";
import { APPROVERS, BYSTANDER, CHANNEL, REQUESTER } from "./world.ts";

const WORKING = ["staging", "waiting", "running", "rolling-back", "releasing"];
const actorOf = (id) => ({ via: "slack", id, channel: CHANNEL });

function refused(error) {
  if (!(error instanceof UpkeelError)) throw error;
  return error;
}

/** The real Runs, workers, SQL and Slack sender. Clicks go to `Runs`, as those from Slack and the terminal do. */
export async function realBot(world, database) {
  const { clock, config, log, note, count } = world;
  await database.transaction((tx) =>
    tx.query("SET LOCAL session_replication_role = replica; TRUNCATE clusters RESTART IDENTITY CASCADE"),
  );
  // One at a time and with the clock held, so that a seed always gives the same order.
  const inTurn = pLimit(1);
  const call = (work) => clock.during(inTurn(work));
  const rows = async (text) => (await call(() => database.query(text))).rows;

  function processOf(replica) {
    const own = {
      query: (...args) => replica.reachDatabase().then(() => call(() => database.query(...args))),
      async transaction(work) {
        const isMove = !isRecording();
        if (isMove) await replica.point("move", "transaction", "before");
        await replica.reachDatabase();
        const result = await call(() => database.transaction(work));
        if (isMove) await replica.point("move", "transaction", "after");
        return result;
      },
    };
    const { openCluster, clock } = replica;
    return createRuns({ config, database: own, openCluster, clock, log, groupMembers: async () => [] });
  }

  const front = processOf(replicaOf(world, "front"));
  const { runs } = front;
  const workers = new Map([[undefined, front.worker]]);
  const slack = await watchSlack(world, database);
  const accepted = [];
  const strayed = new Set();
  let [runId, key] = [0, ""];

  const newestPlan = async () =>
    (await rows(`SELECT plan FROM plans WHERE run_id = ${runId} ORDER BY serial DESC, revision DESC LIMIT 1`))[0].plan;

  /** Every click is made twice at once, and is kept to be made again later. */
  async function click(button, make) {
    const answers = await Promise.all([make, make].map((one) => one().then(() => undefined, refused)));
    const refusals = answers.filter(Boolean);
    if (refusals.length === 2) throw refusals[0];
    note({ type: "click", button });
    note({ type: "repeat", button, accepted: !refusals.length });
    count("clicks repeated");
    accepted.push({ button, make });
  }

  async function press(button, by = APPROVERS[1]) {
    const { token, approval } = await runs.view(runId);
    const shown = button === "approve" && { plan: await newestPlan(), loses: approval?.loses };
    const made = { runId, token, actor: actorOf(by) };
    await click(button, () => runs.act(button, made));
    if (shown) note({ type: "approved", by, run: key, ...shown });
  }

  return {
    slack,
    async request() {
      await click("request", async () => {
        const { run, blocked } = await runs.request(
          { cluster: "prod", version: world.schedule.to },
          actorOf(REQUESTER),
        );
        if (blocked) throw new UpkeelError("blocked", blocked.findings[0].summary);
        runId = run.id;
      });
      // Once the run has ended, the same words rightly ask for another.
      accepted.pop();
      [{ key }] = await rows(`SELECT key FROM runs WHERE id = ${runId}`);
      note({ type: "asked", by: REQUESTER, run: key, plan: await newestPlan() });
    },
    async look() {
      const [{ state }] = await rows(`SELECT state FROM runs WHERE id = ${runId}`);
      if (WORKING.includes(state)) return { key, state: "working" };
      const { failure, actions } = await runs.view(runId);
      const why = failure && `${failure.stepId}: ${failure.message}`;
      return { key, state, why, plan: await newestPlan(), mayRollBack: actions.includes("roll-back") };
    },
    /** Before each approval, those who may not give it try, and the worker gets a turn. */
    async press(button) {
      const { token, approval } = await runs.view(runId);
      if (button !== "approve" || strayed.has(token)) return press(button);
      strayed.add(token);
      for (const by of [BYSTANDER, approval.askedBy.id]) await press(button, by).catch(refused);
      count("approvals tried by the wrong person", 2);
    },
    async rollBack(choose) {
      const made = { runId, token: (await runs.view(runId)).token, actor: actorOf(APPROVERS[0]) };
      const { route, receipt } = choose(await runs.routes(made));
      await click("roll-back", () => runs.rollBack(made, { route, receipt, typedName: "prod" }));
      note({ type: "asked", by: APPROVERS[0], run: key, plan: await newestPlan() });
    },
    async repeatClicks() {
      for (const { button, make } of accepted) {
        note({ type: "repeat", button, accepted: !(await make().then(() => undefined, refused)) });
        count("clicks repeated");
      }
    },
    tick(replica) {
      if (!workers.has(replica)) workers.set(replica, processOf(replica).worker);
      void workers.get(replica).tick();
    },
    /** Leases run on the database's clock, which is not the simulated one. */
    lapse: () => rows("UPDATE runs SET lease_until = '-infinity' WHERE lease_until IS NOT NULL"),
    async close() {
      for (const worker of workers.values()) void worker.stop();
      await slack.close();
      note({ type: "events", kinds: (await rows("SELECT kind FROM events ORDER BY id")).map(({ kind }) => kind) });
      for (const { tablename } of await rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")) {
        note({ type: "text", where: "Postgres", text: JSON.stringify(await rows(`SELECT * FROM ${tablename}`)) });
      }
    },
  };
}
