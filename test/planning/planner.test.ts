import fc from "fast-check";
import { expect, test } from "vitest";
import { stepsOf } from "../../src/planning/plan.ts";
import { allOn, NEW, nodesOf, OLD, rig, targetsOf } from "../simulation/rig.ts";

const paramsOf = (plan, kind, node) =>
  stepsOf(plan).flatMap((step) => (step.kind === kind && step.target === node ? step.params : []));
const swapsOf = (plan, node) => paramsOf(plan, "swap", node).map(({ version }) => version);
const minor = (version) => Number(version.split(".")[1]);

test.each([
  ["v1.29.3", "downgrade", "already runs v1.29.4"],
  ["1.28", "downgrade", "1.28 would be a downgrade"],
  ["v1.12.0", "downgrade", "v1.12.0 would be a downgrade"],
  ["v1.30.99", "unknown-release", "no release v1.30.99"],
  ["1.99", "unknown-release", "no release of 1.99"],
  ["v1.29.4", "up-to-date", "already on v1.29.4"],
])("%s is refused as %s", async (version, code, words) => {
  const { inspect, effects } = rig();
  await expect(inspect(version)).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
  expect(effects()).toEqual([]);
});

test("an unknown release is answered with the nearest one", async () => {
  await expect(rig().inspect("v1.30.99")).rejects.toMatchObject({ details: { fix: "The nearest is v1.30.14." } });
});

test("one kubelet that is ahead of the target makes it a downgrade", async () => {
  const { inspect } = rig({ nodes: nodesOf(1, 1, { w1: { kubelet: "v1.29.12" } }) });
  await expect(inspect("v1.29.9")).rejects.toMatchObject({ code: "downgrade" });
});

test.each([
  [OLD, "1.29", ["v1.29.15"], ["v1.29.15"]],
  [OLD, "1.30", ["v1.30.14"], ["v1.30.14"]],
  [OLD, "v1.32.3", ["v1.30.14", "v1.31.14", "v1.32.3"], ["v1.32.3"]],
  [OLD, "v1.33.1", ["v1.30.14", "v1.31.14", "v1.32.9", "v1.33.1"], ["v1.32.9", "v1.33.1"]],
  ["v1.26.3", "v1.28.2", ["v1.27.16", "v1.28.2"], ["v1.27.16", "v1.28.2"]],
  ["v1.26.3", "v1.30.9", ["v1.27.16", "v1.28.15", "v1.29.15", "v1.30.9"], ["v1.27.16", "v1.30.9"]],
])("from %s, %s passes through %j and swaps kubelets for %j", async (version, wanted, hops, swaps) => {
  const world = rig({ version, nodes: nodesOf(1, 1), workloads: [] });
  const [{ plan }] = (await world.upgrade(wanted)).history;
  expect(plan.hops).toEqual(hops);
  expect(swapsOf(plan, "w1")).toEqual(swaps);
  expect([...new Set(world.states().flatMap(({ nodes }) => nodes[0].apiServer ?? []))]).toEqual([version, ...hops]);
  expect(world.versions()).toEqual(allOn(hops.at(-1)));
});

const proxyOn = (version) => ({
  kind: "DaemonSet",
  namespace: "kube-system",
  name: "kube-proxy",
  image: `registry.k8s.io/kube-proxy:${version}`,
});
const [behind, old] = [{ kubelet: OLD, manifests: OLD }, { kubelet: OLD }];

const HALF_DONE = {
  "apply was cut short": [{ nodes: nodesOf(3, 1, { cp2: { manifests: NEW } }) }, ["cp2 apply", "cp1 node", "cp3 node"]],
  "apply ran on one node of three": [
    { version: NEW, nodes: nodesOf(3, 1, { cp1: old, cp2: behind, cp3: behind, w1: old }), workloads: [proxyOn(OLD)] },
    ["cp2 node", "cp3 node"],
  ],
  "only kube-proxy is behind": [{ version: NEW, nodes: nodesOf(1, 1), workloads: [proxyOn(OLD)] }, ["cp1 apply"]],
  "only kubelets are behind": [{ version: NEW, nodes: nodesOf(1, 1, { cp1: old, w1: old }) }, []],
  "one worker is behind": [{ version: NEW, nodes: nodesOf(1, 2, { w2: old }) }, []],
};

test.each(Object.entries(HALF_DONE))("a cluster where %s is finished", async (_, [spec, kubeadms]) => {
  const world = rig({ workloads: [], ...spec });
  const stale = world.sim.state().nodes.flatMap(({ name, kubelet }) => (kubelet === OLD ? name : []));
  await world.upgrade();
  const ran = world.jobs("kubeadm").map(({ node, params }) => `${node} ${params.command}`);
  expect(ran.filter((line) => /^cp. (apply|node)/.test(line))).toEqual(kubeadms);
  expect(
    world
      .jobs("swap")
      .map(({ node }) => node)
      .toSorted(),
  ).toEqual(stale);
  expect(world.versions()).toEqual(allOn(NEW));
  await expect(world.inspect()).rejects.toMatchObject({ code: "up-to-date" });
});

test("a control plane that is half way to one minor finishes it before the next", async () => {
  const world = rig({ nodes: nodesOf(3, 1, { cp1: { manifests: NEW } }), workloads: [] });
  const [{ plan }] = (await world.upgrade("v1.31.2")).history;
  expect(plan.hops).toEqual([NEW, "v1.31.2"]);
  expect(world.versions()).toEqual(allOn("v1.31.2"));
});

test("a canary goes first and control-plane kubelets last", async () => {
  const { plan } = await rig({ nodes: nodesOf(3, 3, { w1: { cordoned: true } }) }).inspect();
  expect(targetsOf(plan, "drain")).toEqual(["w2", "w3", "w1", "cp1", "cp2", "cp3"]);
});

/** kubeadm's rule, written down here a second time. */
const allowed = (kubelet, controlPlane) => controlPlane - kubelet <= (controlPlane >= 29 ? 3 : 1);

/** The fewest swaps that take a kubelet along, found by trying every way. */
function fewestSwaps(kubelet, controlPlane, target) {
  if (controlPlane === target) return 1;
  const staying = allowed(kubelet, controlPlane + 1) ? fewestSwaps(kubelet, controlPlane + 1, target) : Infinity;
  return Math.min(staying, kubelet < controlPlane ? 1 + fewestSwaps(controlPlane, controlPlane, target) : Infinity);
}

test("any plan takes each minor in turn, keeps skew, and drains as seldom as that allows", async () => {
  const routes = fc
    .record({
      from: fc.integer({ min: 26, max: 33 }),
      span: fc.integer({ min: 1, max: 6 }),
      lags: fc.array(fc.integer({ min: 0, max: 3 }), { minLength: 1, maxLength: 3 }),
    })
    .filter(({ from, span, lags }) => from + span <= 34 && lags.every((lag) => from - lag >= 26))
    .filter(({ from, lags }) => lags.every((lag) => allowed(from - lag, from)));

  const property = fc.asyncProperty(routes, async ({ from, span, lags }) => {
    const kubelets = new Map([["cp1", from], ...lags.map((lag, index) => [`w${index + 1}`, from - lag])]);
    const nodes = nodesOf(1, lags.length).map((node) => ({ ...node, kubelet: `v1.${kubelets.get(node.name)}.2` }));
    const { plan } = await rig({ version: `v1.${from}.2`, nodes, workloads: [] }).inspect(`v1.${from + span}.1`);
    const drains = Math.max(...nodes.map(({ name }) => swapsOf(plan, name).length));
    expect(drains).toBe(fewestSwaps(Math.min(...kubelets.values()), from, from + span));

    let controlPlane = from;
    for (const { kind, target, params } of stepsOf(plan)) {
      if (params.command === "apply") expect(minor(params.version)).toBe(++controlPlane);
      if (kind === "swap") kubelets.set(target, minor(params.version));
      expect([...kubelets.values()].every((one) => one <= controlPlane && allowed(one, controlPlane))).toBe(true);
    }
    expect(new Set([controlPlane, ...kubelets.values()])).toEqual(new Set([from + span]));
    expect(new Set(stepsOf(plan).map(({ id }) => id)).size).toBe(stepsOf(plan).length);
  });
  await fc.assert(property, { seed: 129, numRuns: 60 });
});
