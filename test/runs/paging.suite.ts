import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { operator, world } from "./world.ts";

const SECRET = "a-path-nobody-may-see";

async function paged() {
  const hook = { status: 200, calls: [] };
  const server = createServer(async (request, response) => {
    hook.calls.push({ url: request.url, login: request.headers.authorization, body: await json(request) });
    response.writeHead(hook.status).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const made = await world({ paging: { urlEnv: "PAGER" } });
  made.env.PAGER = `http://bot:word@127.0.0.1:${server.address().port}/${SECRET}\n`;
  made.script.failing.add("swap");
  const complaints = () => made.logged.filter((line) => line.includes("paging"));
  return { ...made, hook, server, complaints };
}

describe("the paging webhook", () => {
  it("is found inside the quotes that an env file leaves", async () => {
    const { hook, env, upgrade } = await paged();
    env.PAGER = `"${env.PAGER.trim()}"`;
    await upgrade();
    expect(hook.calls).toMatchObject([{ url: `/${SECRET}` }]);
  });

  it("is the file's own for a cluster that has left the file", async () => {
    const { hook, request, press, reload, settle } = await paged();
    await request();
    await press("approve");
    reload({ shared: { paging: { urlEnv: "PAGER" } } }, "renamed");
    await settle();
    expect(hook.calls).toMatchObject([{ body: { event: "failed", clusters: ["prod"] } }]);
  });

  it("is called for a failure until it answers, by one replica at a time and after a restart", async () => {
    const { hook, upgrade, worker, replica, clock, settle, runs, complaints, database } = await paged();
    hook.status = 503;
    await upgrade();
    const body = { run: 1, event: "failed", summary: "Run 1 on prod: Failed", detail: "swap, on w1\nIt broke." };
    expect(hook.calls).toMatchObject([{ url: `/${SECRET}`, login: `Basic ${btoa("bot:word")}`, body }]);
    expect(JSON.stringify((await database.query("SELECT * FROM pages, events")).rows)).not.toContain(SECRET);
    await worker.stop();

    hook.status = 200;
    clock.set("2027-01-08T12:00:15Z");
    await Promise.all([settle(replica().worker), settle(replica().worker)]);
    expect(hook.calls).toEqual([hook.calls[0], hook.calls[0]]);
    expect((await runs.counts()).pagesUndelivered).toBe(0);
    expect(complaints()).toEqual([expect.stringContaining("status 503")]);
  });

  it("keeps its URL out of the log when it is malformed or nothing listens there", async () => {
    const { server, upgrade, env, clock, settle, logged, complaints, runs } = await paged();
    server.close();
    await upgrade();
    env.PAGER = `pager.example.com/${SECRET}`;
    clock.set("2027-01-08T12:01Z");
    await settle();
    expect(complaints()).toEqual([
      expect.stringContaining("ECONNREFUSED"),
      expect.stringContaining("PAGER is not set to"),
    ]);
    expect(logged.join()).not.toMatch(/nobody-may-see|127\.0\.0\.1/);
    expect((await runs.counts()).pagesUndelivered).toBe(1);
  });

  it("is called for a request only once it has waited", async () => {
    const { hook, request, clock, settle } = await paged();
    await request();
    await settle();
    expect(hook.calls).toEqual([]);
    clock.set("2027-01-08T14:00Z");
    await settle();
    expect(hook.calls).toMatchObject([{ body: { event: "nudge" } }]);
  });

  it("is called by a break-glass command before it ends", async () => {
    const { hook, request, worker, runs } = await paged();
    const { id } = await request(operator);
    worker.start(id);
    await new Promise((resolve) => runs.onChange(async () => (await runs.view(id)).failure && resolve()));
    await worker.stop();
    expect(hook.calls).toHaveLength(1);
  });
});
