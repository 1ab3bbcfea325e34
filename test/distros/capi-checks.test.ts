import { describe, expect, test } from "vitest";
import { sshAccess } from "../../src/hosts/ssh-access.ts";
import { nodesOf, OLD, WEB } from "../simulation/rig.ts";
import { capiRig, isPatchOf, RKE2 } from "./capi-rig.ts";

const QUICK = "capi: { machineTimeout: 2m }";
const BLOCKER = { severity: "blocker" };
const blocking = async (rig) =>
  Object.values(await rig.findings()).filter(({ id, severity }) => severity === "blocker" || id === "check-not-run");

test("the card says that a rollout cannot pause, and that rollback reverts workers only", async () => {
  const found = await capiRig().findings();
  expect(found["rollout-cannot-pause"].summary).toContain("cannot pause midway");
  expect(found["rollback-workers-only"].summary).toContain("reverts workers only");
});

describe("the rke2-serving Secret is the mark of an initialised control plane", () => {
  test("without it the run is blocked, whatever the status says", async () => {
    const rig = capiRig({ kind: RKE2 });
    rig.capi.secrets.clear();
    expect(await blocking(rig)).toMatchObject([{ id: "control-plane-not-initialised" }]);
  });

  test("with it, a status that was never set does not block", async () => {
    const rig = capiRig({ kind: RKE2, apiVersion: "v1beta1" });
    rig.capi.patch("clusters", "prod", { spec: { paused: true } });
    rig.capi.patch("rke2controlplanes", "prod-cp", { status: { initialized: false } });
    expect(await blocking(rig)).toMatchObject([{ id: "rollout-held" }]);
  });
});

describe("with cloudController disabled", () => {
  function disabled() {
    const rig = capiRig({ kind: RKE2, config: QUICK });
    const serverConfig = { disableComponents: { kubernetesComponents: ["cloudController"] } };
    rig.capi.patch("rke2controlplanes", "prod-cp", { spec: { serverConfig } });
    return rig;
  }

  test("a node with no providerID blocks, and none does while something else sets them", async () => {
    const rig = disabled();
    expect(await blocking(rig)).toEqual([]);
    rig.capi.setFaults({ noProviderIds: true });
    rig.capi.patch("machinedeployments", "prod-md-0", { spec: { replicas: 3 } });
    await rig.clock.sleep(60_000);
    expect(await blocking(rig)).toMatchObject([{ id: "provider-id-missing" }]);
  });

  test("a new node that gets none is diagnosed, and the retry needs no new approval", async () => {
    const rig = disabled();
    const run = await rig.begin();
    rig.capi.setFaults({ noProviderIds: true });
    expect((await run.fail()).cause.kind).toBe("provider-id-missing");
    rig.mend();
    await run.finish("retry");
  });

  test("a machine that never boots is not blamed on its providerID", async () => {
    const rig = disabled();
    rig.breakBoot("InsufficientInstanceCapacity: error creating the instance", true);
    const failure = await (await rig.begin()).fail();
    expect([failure.cause, failure.message]).toEqual([
      undefined,
      expect.stringContaining("InsufficientInstanceCapacity"),
    ]);
  });
});

describe("an endpoint that is a machine's address", () => {
  test("blocks, and if that is accepted its loss is diagnosed", async () => {
    const rig = capiRig({ kind: RKE2, endpoint: "192.0.2.11", nodes: nodesOf(1, 2), config: QUICK });
    expect(await blocking(rig)).toMatchObject([{ acceptable: ["endpoint-is-a-machine 192.0.2.11"] }]);
    expect((await (await rig.begin()).fail()).cause.kind).toBe("control-plane-endpoint-unreachable");
  });

  test("blocks as a registration address too, by way of its name", async () => {
    const rig = capiRig({ kind: RKE2 });
    const spec = { registrationMethod: "address", registrationAddress: "join.example.com" };
    rig.capi.patch("rke2controlplanes", "prod-cp", { spec });
    rig.capi.names.set("join.example.com", ["192.0.2.1"]);
    expect(await blocking(rig)).toEqual([]);
    rig.capi.names.set("join.example.com", ["192.0.2.12"]);
    expect(await blocking(rig)).toMatchObject([{ id: "endpoint-is-a-machine" }]);
  });

  test.each(["v1beta1", "v1beta2"])(
    "failed to get CA certs on a joining machine is named, in %s",
    async (apiVersion) => {
      const rig = capiRig({ kind: RKE2, apiVersion, nodes: nodesOf(1, 1), config: QUICK });
      rig.breakBoot('failed to get CA certs: Get "https://127.0.0.1:6444/cacerts": connection reset by peer');
      const failure = await (await rig.begin()).fail();
      expect([failure.target, failure.cause.kind]).toEqual(["prod-md-0", "control-plane-endpoint-unreachable"]);
    },
  );
});

test("budgets and losses are judged for the machines that Cluster API will drain", async () => {
  expect(await blocking(capiRig({ nodes: nodesOf(1, 1) }))).toEqual([]);
  const rig = capiRig({ workloads: [{ ...WEB, minAvailable: 3, emptyDir: true }] });
  expect(await blocking(rig)).toMatchObject([{ id: "pdb-blocks-drain" }]);
  expect((await rig.inspect()).plan.losses).toEqual(["emptyDir of Deployment default/web"]);
});

test("a budget that shuts during the run is diagnosed", async () => {
  const rig = capiRig({ nodes: nodesOf(1, 2), config: QUICK });
  rig.when(isPatchOf("machinedeployments"), () => rig.faults.addWorkload({ ...WEB, minAvailable: 3 }));
  expect((await (await rig.begin()).fail()).cause.kind).toBe("pdb-blocks-drain");
});

function giveLastWorkerVolumes(rig) {
  const { name } = rig.sim.state().nodes.at(-1);
  const volume = (claim, term) => ({
    spec: {
      claimRef: { namespace: "default", name: claim },
      nodeAffinity: { required: { nodeSelectorTerms: [term] } },
    },
    status: { phase: "Bound" },
  });
  const items = [
    volume("local", { matchFields: [{ key: "metadata.name", operator: "In", values: [name] }] }),
    volume("zonal", { matchExpressions: [{ key: "topology.kubernetes.io/zone", operator: "DoesNotExist" }] }),
  ];
  rig.capi.distribution.routes.GET.push([/persistentvolumes$/, () => ({ status: 200, body: { items } })]);
}

test("a volume on a machine's own disk blocks, and one in a zone does not", async () => {
  const rig = capiRig();
  giveLastWorkerVolumes(rig);
  expect(await blocking(rig)).toMatchObject([{ acceptable: ["local-data-lost default/local"] }]);
});

test("a rollback says which volumes go with the new machines", async () => {
  const rig = capiRig({ nodes: nodesOf(1, 1) });
  const run = await rig.upgrade();
  giveLastWorkerVolumes(rig);
  expect((await run.route("revert")).loses).toEqual([expect.stringContaining("default/local")]);
});

const DEFERRED = { name: "md-0", metadata: { annotations: { "topology.cluster.x-k8s.io/defer-upgrade": "" } } };
const [CLUSTER, CONTROL_PLANE, WORKERS] = [
  "clusters/prod",
  "kubeadmcontrolplanes/prod-cp",
  "machinedeployments/prod-md-0",
];
const strategy = (given) => ({ rollout: { strategy: given } });

test.each([
  ["rollout-held", "blocker", WORKERS, { paused: true }],
  ["rollout-held", "blocker", WORKERS, strategy({ type: "OnDelete" })],
  ["rollout-held", "blocker", CLUSTER, { topology: { workers: { machineDeployments: [DEFERRED] } } }],
  ["machine-pools", "blocker", CLUSTER, { topology: { workers: { machinePools: [{ name: "pool" }] } } }],
  ["over-max-unavailable", "blocker", WORKERS, strategy({ rollingUpdate: { maxUnavailable: 2 } })],
  ["no-spare-machine", "warning", WORKERS, { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } }],
  ["drains-cut-short", "warning", WORKERS, { template: { spec: { deletion: { nodeDrainTimeoutSeconds: 60 } } } }],
  ["drains-cut-short", "warning", CONTROL_PLANE, { machineTemplate: { nodeDrainTimeout: "5m0s" } }],
  ["version-in-bootstrap", "blocker", CONTROL_PLANE, { kubeadmConfigSpec: { preKubeadmCommands: [`install ${OLD}`] } }],
  ["template-missing", "blocker", WORKERS, { template: { spec: { infrastructureRef: { name: "gone" } } } }],
])("%s is a %s, for %s with %j", async (id, severity, object, spec) => {
  const rig = capiRig({ topology: object === CLUSTER });
  expect(await rig.findings()).not.toHaveProperty(id);
  rig.capi.patch(...object.split("/"), { spec });
  expect((await rig.findings())[id]).toMatchObject({ severity });
});

test.each(["v1beta1", "v1beta2"])(
  "the drain timeout that RKE2's provider fills in is told of, in %s",
  async (apiVersion) => {
    expect(await capiRig({ kind: RKE2, apiVersion }).findings()).toHaveProperty("drains-cut-short");
  },
);

test("a control plane with a machine down blocks", async () => {
  const rig = capiRig();
  rig.faults.powerOff(rig.sim.state().nodes[2].name);
  await rig.clock.sleep(60_000);
  expect((await rig.findings())["control-plane-unhealthy"]).toMatchObject(BLOCKER);
});

test("a node of no MachineDeployment is named, and blocks once skew would not let it stay", async () => {
  const rig = capiRig();
  rig.faults.join({ name: "gpu" });
  expect((await rig.findings())["nodes-left-behind"]).toMatchObject({ severity: "warning" });
  expect((await rig.findings("1.33"))["nodes-left-behind"]).toMatchObject(BLOCKER);
});

test.each([
  ["`pools`", "pools: [{ name: gpu }]"],
  ["`canary`", "canary: { confirm: true }"],
  ["`drain`", "drain: minor-only"],
  ["`drainTimeout`", "drainTimeout: 1h"],
  ["`nodes`", "nodes: { w1: { skip: true } }"],
  ['the afterNode hook "a"', "hooks: { afterNode: [{ name: a, on: bot, run: 'true' }] }"],
  ['the beforeRun hook "a"', "hooks: { beforeRun: [{ name: a, on: control-plane, run: 'true' }] }"],
])("%s is refused, and not passed over", async (named, config) => {
  const finding = { id: "setting-not-for-capi", summary: expect.stringContaining(named) };
  expect(await blocking(capiRig({ config }))).toMatchObject([finding]);
});

test("a hook on the bot that fails before the run keeps it from changing anything", async () => {
  const rig = capiRig({ config: "hooks: { beforeRun: [{ name: backup, on: bot, run: 'exit 3' }] }" });
  expect(await blocking(rig)).toEqual([]);
  expect((await (await rig.begin()).fail()).title).toContain("backup");
  expect(rig.writes()).toEqual([]);
});

test("a Cluster that is not there, and a control plane of another kind, are named", async () => {
  await expect(capiRig({ config: "capi: { namespace: fleet }" }).inspect()).rejects.toThrow("no Cluster prod in fleet");
  const rig = capiRig();
  rig.capi.patch("clusters", "prod", { spec: { controlPlaneRef: { kind: "TalosControlPlane" } } });
  await expect(rig.inspect()).rejects.toThrow("TalosControlPlane");
});

test.each([
  ["exec", { exec: { apiVersion: "client.authentication.k8s.io/v1", command: "false" } }],
  ["client-key", { "client-key": "management.key" }],
  ["token-file", { "token-file": "management.token" }],
])("a kubeconfig from a Secret may not use %s", async (key, user) => {
  const access = sshAccess({})({ ssh: { transport: "ssh2" }, kubeconfig: "unread", releases: { directory: "unread" } });
  const api = access.managed.api("the Secret", async () => JSON.stringify({ users: [{ name: "admin", user }] }));
  await expect(api.request({ method: "GET", path: "/version" })).rejects.toThrow(`uses \`${key}\``);
  access.close();
});
