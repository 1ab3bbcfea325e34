import { setMaxListeners } from "node:events";
import { planSchema } from "../../src/planning/plan.ts";
import { createRuns } from "../../src/runs/service.ts";
import { systemClock } from "../../src/runtime/clock.ts";
import { createLog } from "../../src/runtime/log.ts";
import { openDatabase } from "../../src/store/database.ts";
import { APPROVER, CHANNEL, REQUESTER } from "../lab/team.ts";
import { planFor, scriptedCluster } from "../runs/scripted-cluster.ts";

const STEPS_PER_RUN = 50;

const actor = (id) => ({ via: "slack", id, channel: CHANNEL });

function longPlan(name) {
  const plan = planFor(name);
  const [first, nodes, last] = plan.stages;
  const [{ steps }] = nodes.lanes;
  const workers = Array.from({ length: (STEPS_PER_RUN - 2) / steps.length }, (_, index) => `w${index + 1}`);
  const laneOf = (target) => ({
    target,
    steps: steps.map((step) => ({ ...step, id: `${target}/${step.id}`, target })),
  });
  return planSchema.parse({ ...plan, workers, stages: [first, { ...nodes, lanes: workers.map(laneOf) }, last] });
}

/** Copies run 1's rows of a table for runs 2 to `last`. `changes` holds SQL by column, in which `n` is the new run. */
async function copyRows(database, table, last, changes = { run_id: "n" }) {
  const { rows } = await database.query(
    `SELECT column_name AS name FROM information_schema.columns
     WHERE table_name = $1 AND is_identity = 'NO' AND is_generated = 'NEVER'`,
    [table],
  );
  const columns = rows.map(({ name }) => name);
  await database.query(
    `INSERT INTO ${table} (${columns}) SELECT ${columns.map((name) => changes[name] ?? name)}
     FROM ${table}, generate_series(2, ${last}) AS n WHERE ${table === "runs" ? "id" : "run_id"} = 1 ORDER BY n`,
  );
}

/**
 * Fills an empty database with one run that the real worker finished and its copies, spread over the clusters, and
 * leaves a request waiting on the first cluster. Resolves with the number of past steps.
 */
export async function writePast(url, config, steps) {
  const log = createLog("silent");
  const database = await openDatabase({ url, log });
  const scripted = scriptedCluster(systemClock);
  const openCluster = (cluster) => ({
    ...scripted.openCluster(cluster),
    inspect: async () => ({ plan: longPlan(cluster.name), findings: [] }),
    carryOut(work) {
      // The scripted cluster leaves a listener for each step.
      setMaxListeners(0, work.abort);
      return scripted.openCluster(cluster).carryOut(work);
    },
  });
  const { runs, worker } = createRuns({ config, database, openCluster, log, clock: systemClock });
  const names = Object.keys(config.clusters);
  const request = () => runs.request({ cluster: names[0], version: "1.30" }, actor(REQUESTER));
  try {
    const { run } = await request();
    await runs.act("approve", { runId: run.id, token: run.token, actor: actor(APPROVER) });
    for (let ticks = 0; (await runs.view(run.id)).state !== "succeeded"; ticks++) {
      if (ticks === 10) throw new Error("The run to be copied did not succeed.");
      await worker.tick();
      await worker.idle();
    }

    const last = steps / STEPS_PER_RUN;
    await database.query("INSERT INTO clusters (name) SELECT unnest($1::text[]) ON CONFLICT DO NOTHING", [names]);
    const cluster = `(SELECT array_agg(name ORDER BY name) FROM clusters)[n % ${names.length} + 1]`;
    await copyRows(database, "runs", last, { cluster });
    for (const table of ["plans", "steps", "approvals", "events"]) await copyRows(database, table, last);
    // Slack has long since been told of these.
    await database.query("DELETE FROM slack_backlog");
    await request();
    await database.query("ANALYZE");
    return Number((await database.query("SELECT count(*) FROM steps")).rows[0].count);
  } finally {
    await worker.stop();
    await database.close();
  }
}
