import { describe, expect, test } from "vitest";
import { planHash, stepsOf } from "../../src/planning/plan.ts";

/**
 * What every distribution has to do, through `Cluster` and on the simulator.
 *
 * - `make()` gives a `rig` of a healthy cluster on `from`, with three workers and no `distribution` in its config.
 * - `wanted` is typed, and `to` is what it resolves to: one minor up.
 * - `workers(rig)` and `controlPlane(rig)` give the versions that really run, without repeats.
 * - `breakWorker(rig)` keeps the first worker from coming up on `to`, and `mendWorker(rig)` ends that.
 * - `restores` says whether it offers a restore. `secrets` are texts in the cluster that must never come out.
 */
export function contract(name, given) {
  const { make, from, wanted, to, breakWorker, mendWorker, restores, secrets = [] } = given;
  const kubeletsOf = (rig) => rig.sim.state().nodes.flatMap((node) => (node.controlPlane ? [] : node.kubelet));
  const { workers = (rig) => [...new Set(kubeletsOf(rig))], controlPlane = (rig) => rig.versions().apiServers } = given;

  function expectSettled(rig, version, onControlPlane = version) {
    expect([workers(rig), controlPlane(rig)]).toEqual([[version], [onControlPlane]]);
    expect([rig.cordoned(), rig.sim.state().lock]).toEqual([[], undefined]);
  }

  /** Up to five of a whole run's side effects, by their place in it. */
  async function moments() {
    const rig = make();
    await rig.upgrade(wanted);
    const count = rig.effects().length;
    return [...new Set([0.2, 0.4, 0.55, 0.7, 0.85].map((share) => Math.ceil(count * share)))];
  }

  function atEffect(rig, place, act) {
    let seen = 0;
    rig.when(() => ++seen === place, act);
  }

  describe(`${name} keeps the contract`, () => {
    test("it is detected, and looking at it finds no fault and changes nothing", async () => {
      const rig = make();
      expect(await rig.cluster.overview()).toMatchObject({ distribution: name, version: from });
      const { plan, findings } = await rig.inspect(wanted);
      expect(plan).toMatchObject({ from, to, cluster: { distribution: name } });
      expect(findings.filter(({ id, severity }) => severity === "blocker" || id === "check-not-run")).toEqual([]);
      expect(rig.effects()).toEqual([]);
    });

    test("its plan is the same each time, and no two steps share an id", async () => {
      const rig = make();
      const [first, second] = [(await rig.inspect(wanted)).plan, (await rig.inspect(wanted)).plan];
      const ids = stepsOf(first).map(({ id }) => id);
      expect([planHash(second), stepsOf(second).map(({ id }) => id)]).toEqual([planHash(first), ids]);
      expect(new Set(ids).size).toBe(ids.length);
    });

    test("staging changes nothing that runs, and can be cleaned up", async () => {
      const rig = make();
      const run = await rig.begin(wanted);
      const before = rig.sim.state().nodes;
      expect(await run.carryOut({ stagingOnly: true })).toEqual({ result: "finished" });
      expect(rig.sim.state().nodes).toEqual(before);
      expect((await run.routes()).map(({ route }) => route)).toEqual(["clean-up"]);
      await run.rollBack("clean-up");
      expectSettled(rig, from);
    });

    test("it upgrades within its budgets, and then refuses the same version and an older one", async () => {
      const rig = make();
      const run = await rig.begin(wanted);
      await run.carryOut({ stagingOnly: true });
      await run.finish("start");
      expectSettled(rig, to);
      const budgets = rig.states().flatMap((state) => state.budgets);
      expect(budgets.filter(({ healthy, needed }) => healthy < needed)).toEqual([]);
      await expect(rig.inspect(wanted)).rejects.toMatchObject({ code: "up-to-date" });
      await expect(rig.inspect(from)).rejects.toMatchObject({ code: "downgrade" });
    });

    test("a takeover at any point finishes the run, and starts no job twice", async () => {
      for (const place of await moments()) {
        const rig = make();
        const [run, dying] = [await rig.begin(wanted), new AbortController()];
        atEffect(rig, place, () => dying.abort(new Error("killed")));
        await expect(run.carryOut({ abort: dying.signal })).rejects.toThrow("killed");
        await run.finish();
        expectSettled(rig, to);
        const started = rig.jobs().map(({ node, name }) => `${node} ${name}`);
        expect(new Set(started).size).toBe(started.length);
      }
    });

    test("a stop at any point leaves every node in service, and the run resumes with no new approval", async () => {
      for (const place of await moments()) {
        const rig = make();
        const [run, stopping] = [await rig.begin(wanted), new AbortController()];
        atEffect(rig, place, () => stopping.abort());
        const { result } = await run.carryOut({ stop: stopping.signal });
        expect(result).not.toBe("failed");
        expect(rig.sim.state().nodes.filter(({ ready, cordoned }) => !ready || cordoned)).toEqual([]);
        if (result === "stopped") await run.finish("resume");
        expectSettled(rig, to);
      }
    });

    test("a worker that does not come up fails the run, and Retry finishes it once mended", async () => {
      const rig = make();
      breakWorker(rig);
      const run = await rig.begin(wanted);
      const failure = await run.fail();
      expect(failure.cause?.kind).toBeTruthy();
      expect(workers(rig)).toContain(from);
      mendWorker(rig);
      await run.finish("retry");
      expectSettled(rig, to);
      const stored = JSON.stringify([failure, run.history.map(({ plan, progress }) => [plan, [...progress]])]);
      expect(secrets.filter((secret) => stored.includes(secret))).toEqual([]);
    });

    test("a revert returns the workers, and the control plane stays", async () => {
      const rig = make();
      breakWorker(rig);
      const run = await rig.begin(wanted);
      await run.fail();
      await run.rollBack("revert");
      expectSettled(rig, from, to);
    });

    test(restores ? "a restore returns all of it" : "it offers no restore", async () => {
      const rig = make();
      const run = await rig.upgrade(wanted);
      if (!restores) return expect((await run.route("restore"))?.plan).toBeUndefined();
      expect((await run.rollBack("restore")).loses).not.toEqual([]);
      expectSettled(rig, from);
    });

    test("a second run is kept out until the first is abandoned", async () => {
      const rig = make();
      const [first, second] = [await rig.begin(wanted), await rig.begin(wanted)];
      await first.carryOut({ stagingOnly: true });
      expect((await rig.findings(wanted))["cluster-locked"]).toMatchObject({ severity: "blocker" });
      expect((await second.fail()).message).toContain(first.key);
      await first.follow(rig.cluster.release(first.history)).finish();
      await second.finish("retry");
      expectSettled(rig, to);
    });
  });
}
