import { expect, it, onTestFinished } from "vitest";
import { addApproval } from "../../src/store/approvals.ts";
import { appendEvent, eventsOf, failuresOf } from "../../src/store/events.ts";
import { claimLease, giveBackLease, renewLease } from "../../src/store/leases.ts";
import { addPlan, readPlan } from "../../src/store/plans.ts";
import { foremostRuns, insertRun, readRun, unattendedRuns, updateRun } from "../../src/store/runs.ts";
import { pastDurations, progressOf, saveStep } from "../../src/store/steps.ts";
import { planFor } from "../runs/scripted-cluster.ts";
import { testDatabase } from "./test-database.ts";

const person = { via: "slack", id: "U0REQUESTER" } as const;
const course = { upgrade: { purpose: "upgrade", serial: 0, revision: 1 }, later: [], round: 0 };
const fresh = { key: "k", cluster: "prod", channel: "C0123456789", from: "v1.29.4", to: "v1.30.3", requestedAt: 0 };
const newRun = (change = {}) => ({ ...fresh, requester: person, reason: "", state: "running", course, ...change });
const twenty = (work) => Promise.all(Array.from({ length: 20 }, work));

async function withRun(change = {}) {
  const db = await testDatabase();
  onTestFinished(() => db.close());
  const run = await insertRun(db, newRun(change));
  return { db, run, claim: (id = run.id) => db.transaction((tx) => claimLease(tx, id)) };
}

it("gives a cluster to one of 20 competing runs, and revives none beside it", async () => {
  const { db, run } = await withRun({ state: "succeeded" });
  const made = await twenty(() => db.transaction((tx) => insertRun(tx, newRun({ state: "needs-approval" }))));
  expect(made.filter(Boolean)).toHaveLength(1);
  await expect(updateRun(db, { ...run, state: "needs-approval" })).rejects.toMatchObject({ code: "cluster-held" });
});

it("gives a lease to one of 20 competing claims, and again to one after it lapses", async () => {
  const { db, claim } = await withRun();
  const first = (await twenty(() => claim())).filter(Boolean);
  expect(first).toMatchObject([{ lapsed: false }]);
  expect(await unattendedRuns(db)).toEqual([]);
  await db.query("UPDATE runs SET lease_until = clock_timestamp() - interval '1 second'");
  const next = (await twenty(() => claim())).filter(Boolean);
  expect(next).toMatchObject([{ lapsed: true }]);

  await expect(renewLease(db, first[0])).rejects.toMatchObject({ code: "lease-lost" });
  await giveBackLease(db, first[0]);
  expect(await claim()).toBeUndefined();
});

it("starts epochs at the database's clock, and raises them even if that goes back", async () => {
  const { db, claim } = await withRun();
  const { rows } = await db.query("SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::float8 AS ms");
  const first = await claim();
  expect(first.epoch).toBeGreaterThanOrEqual(rows[0].ms);
  await giveBackLease(db, first);
  await db.query("UPDATE clusters SET epoch = $1", [first.epoch + 1e9]);
  expect((await claim()).epoch).toBe(first.epoch + 1e9 + 1);
});

it("raises the revision with each change but not with a lease, and refuses a write from an older one", async () => {
  const { db, run, claim } = await withRun();
  expect((await renewLease(db, await claim())).revision).toBe(run.revision);
  const record = { state: "running", attempt: 1, startedAt: 0 } as const;
  await twenty((_, index) => saveStep(db, { runId: run.id, serial: 0 }, { id: `s${index}`, kind: "drain" }, record));
  expect((await readRun(db, run.id)).revision).toBe(run.revision + 20);
  await expect(updateRun(db, run)).rejects.toMatchObject({ code: "stale" });
});

it("keeps events, plans and approvals from being changed", async () => {
  const { db, run } = await withRun();
  const first = await addPlan(db, run.id, 0, { plan: planFor("prod"), findings: [] });
  await addPlan(db, run.id, 0, { plan: { ...planFor("prod"), to: "v1.31.0" }, findings: [] });
  await appendEvent(db, { kind: "run", id: run.id, serial: 0 }, 0, { kind: "requested" });
  await addApproval(db, run.id, 0, { round: 1, person, serial: 0, planHash: "h", decisive: true });
  for (const table of ["events", "plans", "approvals"]) {
    for (const change of [`UPDATE ${table} SET serial = 9`, `DELETE FROM ${table}`, `TRUNCATE ${table}`]) {
      await expect(db.query(change)).rejects.toThrow("append-only");
    }
  }
  expect((await readPlan(db, run.id, first)).plan).toEqual(planFor("prod"));
});

it("stores any text, less its secrets", async () => {
  const text = "a\0b \ud800 \\u0000 '); -- password=hunter2hunter2";
  const stored = "a\ufffdb \ufffd \\u0000 '); -- password=[redacted]";
  const { db, run } = await withRun({ reason: text });
  const failure = {
    stepId: "s",
    target: "w1",
    title: "t",
    message: text,
    evidence: [],
    retry: "no",
    state: "",
    log: text,
  };
  await appendEvent(db, { kind: "run", id: run.id, serial: 0 }, 0, {
    kind: "failed",
    text,
    failure,
    by: { ...person, reason: text },
  });
  const record = { state: "done", attempt: 1, startedAt: 0, note: text, output: { text } } as const;
  await saveStep(db, { runId: run.id, serial: 0 }, { id: "s", kind: "swap" }, record);
  expect(run.reason).toBe(stored);
  expect(await eventsOf(db, run.id)).toMatchObject([{ text: stored, by: { reason: stored } }]);
  expect(await failuresOf(db, run.id)).toMatchObject([{ message: stored }]);
  expect((await db.query("SELECT log FROM events")).rows).toEqual([{ log: stored }]);
  expect((await progressOf(db, run.id, 0)).get("s")).toMatchObject({ note: stored, output: { text: stored } });
});

it("stores a plan exactly, whatever its cluster, nodes and namespaces are called", async () => {
  const names = ["auth", "external-secrets", "api-token", "master.internalcluster1"];
  const byName = Object.fromEntries(names.map((name) => [name, `${name}: v1.29.4`]));
  const plan = { ...planFor("auth"), workers: names, accepts: ["webhook system:auth:web"], basis: byName };
  const rollback = { purpose: "restore", serial: 1, revision: 1, confirmedOff: names };
  const { db, run } = await withRun({ course: { ...course, later: [rollback] } });
  expect(run.course.later).toEqual([rollback]);
  expect((await readPlan(db, run.id, await addPlan(db, run.id, 0, { plan, findings: [] }))).plan).toEqual(plan);
});

it.each([{ mirror: "https://auth:hunter2hunter2@example.com/" }, { password: "hunter2hunter2" }])(
  "refuses a plan that holds a secret, and says where: %j",
  async (basis) => {
    const { db, run } = await withRun();
    const plan = { ...planFor("auth"), basis };
    const { message } = await addPlan(db, run.id, 0, { plan, findings: [] }).catch((error) => error);
    expect(message).toContain(`"basis":{"${Object.keys(basis)}"`);
    expect(message).not.toContain("hunter2");
    expect((await db.query("SELECT 1 FROM plans")).rows).toEqual([]);
  },
);

it("scans no table for the frequent questions, with 300 clusters and 100,000 steps", async () => {
  const { db, run } = await withRun();
  await db.query(`
    INSERT INTO clusters SELECT 'c' || n FROM generate_series(0, 299) n;
    INSERT INTO runs (key, cluster, channel, from_version, to_version, requester, reason, requested_at, state, course, changed_cluster)
      SELECT key, 'c' || n % 300, channel, from_version, to_version, requester, reason, requested_at, 'succeeded', course, true
      FROM runs, generate_series(1, 2500) n;
    SET LOCAL session_replication_role = replica;
    INSERT INTO steps SELECT id, 0, 's' || n, 'drain', '{}', 500 FROM runs, generate_series(1, 40) n WHERE NOT live;
    ANALYZE runs, steps`);
  const plans: string[] = [];
  const explaining = {
    async query(text, values) {
      plans.push(JSON.stringify((await db.query(`EXPLAIN ${text}`, values)).rows));
      return db.query(text, values);
    },
  };
  expect(await unattendedRuns(explaining)).toHaveLength(1);
  expect(await foremostRuns(explaining, ["prod", "c7"])).toHaveLength(2);
  expect(await pastDurations(explaining, "c7")).toEqual(new Map([["drain", 500]]));
  expect((await progressOf(explaining, run.id, 0)).size).toBe(0);
  expect(plans.filter((plan) => plan.includes("Seq Scan"))).toEqual([]);
});

it("cuts a step's note at its limit once the secrets are out, and refuses an output over its limit whole", async () => {
  const { db, run } = await withRun();
  const save = (rest) =>
    saveStep(
      db,
      { runId: run.id, serial: 0 },
      { id: "s", kind: "s" },
      { state: "done", attempt: 1, startedAt: 0, ...rest },
    );
  await save({ note: `${"word ".repeat(794)}https://user:hunter2hunter2hunter2@example.com/ ${"more ".repeat(99)}` });
  const { note } = (await progressOf(db, run.id, 0)).get("s");
  expect([note.length, note.includes("hunter2")]).toEqual([4000, false]);
  await expect(save({ output: "x".repeat(8 * 2 ** 20) })).rejects.toThrow("the limit is 8 MiB");
});
