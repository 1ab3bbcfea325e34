import { expect, onTestFinished, test } from "vitest";
import { backlog, CARD, caughtUp, doubt, nextLiveCard, rowsOf } from "../../src/store/messages.ts";
import { senderLease } from "../../src/store/messages-lease.ts";
import { testDatabase } from "./test-database.ts";

const MINUTE = 60_000;
const card = { key: CARD, ts: "1.000001", shown: "hash", gist: "running" };

async function withRuns(...states) {
  const database = await testDatabase();
  onTestFinished(() => database.close());
  for (const [index, state] of states.entries()) {
    await database.query("INSERT INTO clusters (name) VALUES ($1)", [`c${index}`]);
    await database.query(
      `INSERT INTO runs (key, cluster, channel, from_version, to_version, requester, reason, requested_at, state, course)
       VALUES ($1, $1, 'C0UPGRADES', 'v1.29.4', 'v1.30.3', '{}', '', now(), $2, '{}')`,
      [`c${index}`, state],
    );
  }
  return database;
}

test("of many replicas one gets the lease, and another gets it once it is released", async () => {
  const database = await withRuns();
  const leases = Array.from({ length: 8 }, () => senderLease(database, MINUTE));
  const won = await Promise.all(leases.map((lease) => lease.take()));
  expect(won.filter(Boolean)).toHaveLength(1);
  const loser = leases[won.indexOf(false)];
  await loser.release();
  expect(await loser.take()).toBe(false);
  await leases[won.indexOf(true)].release();
  expect(await loser.take()).toBe(true);
});

test("a sender whose lease ran out and was taken can write nothing", async () => {
  const database = await withRuns("running");
  const [frozen, next] = [senderLease(database, 0), senderLease(database, MINUTE)];
  await frozen.take();
  await frozen.save(1, card);
  expect(await next.take()).toBe(true);
  for (const write of [() => frozen.save(1, { ...card, ts: "2.0" }), () => frozen.forget(1), frozen.renew]) {
    await expect(write()).rejects.toMatchObject({ code: "sender-replaced" });
  }
  expect([...(await rowsOf(database, 1)).values()]).toEqual([card]);
});

test("a run leaves the backlog only if it has not changed since it was read", async () => {
  const database = await withRuns("running");
  const [seen] = await backlog(database);
  await database.query("UPDATE runs SET revision = revision + 1");
  await caughtUp(database, seen);
  const [newer] = await backlog(database);
  expect(newer.runId).toBe(1);
  await caughtUp(database, newer);
  await database.query("UPDATE runs SET lease_until = now()");
  expect(await backlog(database)).toEqual([]);
});

test("the cards of live runs are checked in turn, and one in doubt returns to the backlog", async () => {
  const database = await withRuns("running", "succeeded", "failed");
  const lease = senderLease(database, MINUTE);
  await lease.take();
  for (const entry of await backlog(database)) {
    await lease.save(entry.runId, card);
    await caughtUp(database, entry);
  }
  expect(await nextLiveCard(database, 1)).toMatchObject({ runId: 3 });
  expect(await nextLiveCard(database, 3)).toMatchObject({ runId: 1 });
  await doubt(database, 3, CARD);
  expect(await backlog(database)).toMatchObject([{ runId: 3 }]);
  expect((await rowsOf(database, 3)).get(CARD)).toEqual({ ...card, shown: null });
});
