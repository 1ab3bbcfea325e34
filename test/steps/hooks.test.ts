import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { stepsOf } from "../../src/planning/plan.ts";
import { runHere } from "../../src/steps/hooks/local.ts";
import { allOn, isJob, NEW, OLD, rig } from "../simulation/rig.ts";

const folder = mkdtempSync(join(tmpdir(), "upkeel-hooks-"));
afterAll(() => rmSync(folder, { recursive: true }));

let files = 0;
function withHooks(hooks, env = {}) {
  const file = join(folder, String(++files));
  const config = `hooks: ${JSON.stringify(hooks)}`;
  const given = rig({ config, env: { PATH: process.env.PATH, OUT: file, ...env } });
  return { ...given, written: () => readFileSync(file, "utf8").trim().split("\n") };
}

const say = (name, what = "$UPKEEL_NODE") => ({ name, on: "bot", run: `echo "${name} ${what}" >>"$OUT"` });
const onNode = (name, more = {}) => ({ name, on: "node", run: "true", ...more });

test("commands run around the run and each node, knowing of it and of none of the bot's secrets", async () => {
  const given = withHooks(
    {
      beforeRun: [say("begin", "$UPKEEL_CLUSTER $UPKEEL_FROM $UPKEEL_TO [$UPKEEL_NODE$SLACK_BOT_TOKEN$DATABASE_URL]")],
      beforeNode: [say("out")],
      afterNode: [say("in")],
      afterRun: [say("end", "now")],
    },
    { SLACK_BOT_TOKEN: "token", DATABASE_URL: "url" },
  );
  const { history } = await given.upgrade();
  const nodes = ["w1", "w2", "cp1"].flatMap((node) => [`out ${node}`, `in ${node}`]);
  expect(given.written()).toEqual([`begin prod ${OLD} ${NEW} []`, ...nodes, "end now"]);
  expect(JSON.stringify(history[0].plan)).not.toContain("echo");
});

test("a hook on the drained node may reboot it, and on a control plane waits for quorum first", async () => {
  const given = withHooks({ whileDrained: [onNode("containerd", { reboot: true })] });
  const { history } = await given.upgrade();
  const kinds = (node) => stepsOf(history[0].plan).filter(({ id }) => id.startsWith(`kubelets-${NEW}/${node}/`));
  expect(
    kinds("cp1")
      .map(({ kind }) => kind)
      .slice(0, 6),
  ).toEqual(["drain", "gate-quorum", "hook", "reboot", "gate-quorum", "swap"]);
  expect(given.jobs("reboot").map(({ node }) => node)).toEqual(["w1", "w2", "cp1"]);
  expect([given.versions(), given.cordoned()]).toEqual([allOn(NEW), []]);
});

test("no stop falls between the command before a node and the one after it", async () => {
  const given = withHooks({ beforeNode: [{ ...onNode("out"), on: "control-plane" }], afterNode: [onNode("in")] });
  const [run, stopping] = [await given.begin(), new AbortController()];
  given.when(isJob("hook"), () => stopping.abort());
  expect(await run.carryOut({ stop: stopping.signal })).toEqual({ result: "stopped" });
  expect(given.jobs("hook").map(({ node, params }) => `${params.name} on ${node}`)).toEqual(["out on cp1", "in on w1"]);
});

describe("a command whose outcome is unknown is repeated only by Retry", () => {
  test("on a node", async () => {
    const given = withHooks({ whileDrained: [onNode("firmware")] });
    given.when(isJob("hook", "w1"), () => given.faults.reboot("w1"));
    const run = await given.begin();
    expect((await run.fail()).message).toContain("cut off before it told how it ended");
    expect(given.jobs("hook")).toHaveLength(1);
    await run.finish("retry");
  });

  test("on the bot", async () => {
    const given = withHooks({ beforeRun: [say("begin")] });
    const run = await given.begin();
    const { progress } = run.history[0];
    const record = async (id, one) => {
      if (id.includes("/hook/") && one.state === "done") throw new Error("killed");
      progress.set(id, one);
    };
    await expect(run.carryOut({ journal: { record, confirmLease: async () => {} } })).rejects.toThrow("killed");
    expect((await run.fail()).message).toContain("cut off before it told how it ended");
    expect(given.written()).toHaveLength(1);
    await run.finish("retry");
    expect(given.written()).toHaveLength(2);
  });
});

test("a command that fails stops the run at its first error, and a rollback says which hooks it leaves", async () => {
  const failing = { name: "firmware", on: "bot", run: "echo 'no such device' >&2; false\necho went on" };
  const given = withHooks({ beforeNode: [say("out")], whileDrained: [failing], afterNode: [say("in")] });
  const run = await given.begin();
  const failure = await run.fail();
  expect([failure.message, failure.log.includes("no such device"), failure.log.includes("went on")]).toEqual([
    'The hook "firmware" exited with status 1.',
    true,
    false,
  ]);
  expect((await run.rollBack("revert")).summary).toContain('by hand: "in" for w1.');
  expect([given.written(), given.cordoned()]).toEqual([["out w1"], []]);
});

test("a hook that was edited after the approval does not run until it is approved", async () => {
  const given = withHooks({ beforeRun: [say("begin")] });
  const run = await given.begin();
  const edited = given.open(`hooks: ${JSON.stringify({ beforeRun: [say("begin", "edited")] })}`);
  const work = { ...run.history[0], key: run.key, epoch: 1, stop: new AbortController().signal };
  const quiet = { info() {}, error() {}, child: () => quiet };
  const journal = { record: async () => {}, confirmLease: async () => {} };
  const { failure } = await edited.carryOut({ ...work, abort: work.stop, journal, log: quiet });
  expect(failure.message).toContain("no longer the one that was approved");
  expect(given.written).toThrow("ENOENT");
  expect((await run.review("retry", edited)).approveAgain).toBeTruthy();
});

test("a gate asks until its command succeeds", async () => {
  const until = 'echo try >>"$OUT"; (( $(wc -l <"$OUT") >= 3 ))';
  const given = withHooks({ afterRun: [{ name: "calm", on: "bot", until }] });
  await given.upgrade();
  expect(given.written()).toHaveLength(3);
});

test("a command past its deadline is ended with all that it started", async () => {
  const { code, output } = await runHere("sleep 600 & echo $!; wait", { PATH: process.env.PATH }, 300);
  expect(code).toBe(124);
  const state = () => readFileSync(`/proc/${output.trim()}/stat`, "utf8");
  await expect
    .poll(() =>
      Promise.resolve()
        .then(state)
        .catch(() => " Z "),
    )
    .toContain(" Z ");
});

describe("a Prometheus gate", () => {
  async function gated(answers, more = {}) {
    const asked = [];
    const server = createServer(async (request, response) => {
      asked.push([request.headers.authorization, new URLSearchParams(await text(request)).get("query")]);
      response.end(JSON.stringify(answers[asked.length - 1] ?? answers.at(-1)));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    const prometheus = `http://127.0.0.1:${server.address().port}`;
    const hook = {
      name: "errors",
      on: "bot",
      prometheus,
      query: 'errors{node="$UPKEEL_NODE"} < 1',
      timeout: "1m",
      ...more,
    };
    const given = withHooks({ afterNode: [hook] }, { TOKEN: "sesame" });
    return { asked, given, run: await given.begin() };
  }
  const vector = (...result) => ({ status: "success", data: { resultType: "vector", result } });
  const calm = vector({ metric: {}, value: [0, "0"] });

  test("passes once the query has returned a series for long enough", async () => {
    const { asked, run } = await gated([calm, vector(), calm], { for: "10s", tokenEnv: "TOKEN" });
    await run.finish();
    expect(asked.filter(([, query]) => query.includes("w1"))).toEqual(
      Array(5).fill(["Bearer sesame", 'errors{node="w1"} < 1']),
    );
  });

  test.each([
    ["no data", vector(), "the query returns nothing"],
    ["a scalar", { status: "success", data: { resultType: "scalar", result: [0, "0"] } }, "it gives a scalar"],
    ["a query that does not parse", { status: "error", errorType: "bad_data", error: "parse error" }, "parse error"],
    ["another program", { ok: true }, "does not answer as Prometheus does"],
  ])("never passes on %s", async (_, answer, said) => {
    const { given, run } = await gated([answer]);
    expect((await run.fail()).message).toContain(said);
    expect(given.jobs("swap")).toHaveLength(1);
  });
});

test.each([
  [{ beforeRun: [onNode("x")] }, "beforeRun has no node"],
  [{ afterNode: [onNode("x", { reboot: true })] }, "Only a whileDrained hook"],
  [{ afterNode: [onNode("x", { until: "true" })] }, "needs one of run, until and prometheus"],
  [{ afterNode: [{ name: "x", run: "true" }] }, "bot or node or control-plane"],
  [
    { afterRun: [{ name: "x", on: "bot", prometheus: "http://example.com", query: 'up{job!="a"}' }] },
    "not a PromQL comparison",
  ],
  [
    { afterRun: [{ name: "x", on: "bot", prometheus: "http://example.com", query: "up > bool 0" }] },
    "always returns a series",
  ],
])("a hook that could not work is refused with the config: %j", (hooks, said) => {
  expect(() => withHooks(hooks)).toThrow(said);
});
