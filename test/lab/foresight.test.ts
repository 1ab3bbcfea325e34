import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import {
  barePod,
  budget,
  deadWebhook,
  deployment,
  kubeletArgs,
  MEND_REGISTRY,
  REMOVED_GATE,
  removePlanted,
  SILENCE_REGISTRY,
} from "./faults.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { until } from "./harness/commands.ts";
import { allReadyOn, jobsStarted, nodeStates, startTeam } from "./team.ts";
import { openTerminal } from "./terminal.ts";

// These tests share one cluster. Each mends what it plants, and the last one upgrades it.

let cluster: Cluster;
let terminal: Awaited<ReturnType<typeof openTerminal>>;

beforeAll(async () => {
  cluster = await startCluster({ version: "1.29.4", controlPlanes: 1, workers: 2, installs: { w2: "apt" } });
  terminal = await openTerminal(cluster);
});

afterAll(async () => {
  await terminal?.close();
  await cluster?.stop();
});

async function plan(version, ...flags) {
  const { status, out, all } = await terminal.upkeel("plan", "prod", version, "--json", ...flags);
  expect(out, all).toMatch(/^\{/);
  const { findings } = JSON.parse(out);
  const about = (id) =>
    findings.flatMap((each) => (each.id === id ? `${each.severity}: ${each.summary}` : [])).join("\n");
  return { status, findings, about };
}

/** Edits a file on a node, and gives back what undoes that. */
async function edit(node, path, command) {
  await cluster.on(node, `cp -a ${path} /root/unedited-$(basename ${path}); ${command}`);
  return () => cluster.on(node, `cp -a /root/unedited-$(basename ${path}) ${path}`);
}

const etcdAlarm = (action) =>
  cluster.on(
    "cp1",
    `cd /etc/kubernetes/pki/etcd; curl -fsS --cacert ca.crt --cert server.crt --key server.key https://127.0.0.1:2379/v3/maintenance/alarm -d '{"action":"${action}","memberID":1,"alarm":"NOSPACE"}'`,
  );

function helmRelease(manifest) {
  const release = { name: "shaper", namespace: "default", version: 1, info: { status: "deployed" }, manifest };
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Secret",
    type: "helm.sh/release.v1",
    metadata: {
      name: "sh.helm.release.v1.shaper.v1",
      labels: { owner: "helm", name: "shaper", status: "deployed", version: "1", planted: "yes" },
    },
    stringData: { release: gzipSync(JSON.stringify(release)).toString("base64") },
  });
}

test("a healthy cluster gets no blocker and no gap in its checks, and a rehearsal leaves nothing behind", async () => {
  const images = () => cluster.on("cp1", "ctr -n k8s.io images ls -q | grep ^registry | grep -v @ | sort");
  const before = await images();
  const { status, findings } = await plan("1.30.3", "--dry-start");
  expect(
    findings.map(({ id }) => id),
    JSON.stringify(findings),
  ).toEqual(["api-gap"]);
  expect(status).toBe(0);
  expect(await images()).toBe(before);
  for (const node of cluster.nodes) expect(await cluster.on(node, "ls -A /var/lib/upkeel/runs")).toBe("");
  expect((await plan("1.32.3")).findings.filter(({ severity }) => severity === "blocker")).toEqual([]);
});

test("faults in workloads are named", async ({ onTestFinished }) => {
  onTestFinished(() => removePlanted(cluster));
  const planted = [
    ...[deployment("ledger"), budget("ledger", "ledger", 0), budget("web-again", "web", 1), barePod("debug")],
    deployment("cache", { volumes: [{ name: "scratch", emptyDir: {} }] }),
    deployment("pinned", { nodeSelector: { "kubernetes.io/hostname": "w1" } }),
    helmRelease("apiVersion: flowcontrol.apiserver.k8s.io/v1beta3\nkind: FlowSchema\nmetadata:\n  name: shaper\n"),
  ];
  for (const manifest of planted) await cluster.apply(manifest);
  await cluster.kubectl("wait", "--for=condition=Available", "deployments", "--all", "--timeout=120s");
  await cluster.apply(deadWebhook("", "pods"));
  await cluster.kubectl("get", "--raw", "/apis/flowcontrol.apiserver.k8s.io/v1beta3/flowschemas/exempt");

  const { status, about } = await plan("1.32.3");
  expect(status).toBe(1);
  expect(about("pdb-blocks-drain")).toMatch(/^blocker: .*default\/ledger/);
  expect(about("pod-under-two-pdbs")).toMatch(/^blocker: .*default\/web/);
  expect(about("bare-pods")).toMatch(/^blocker: .*default\/debug/);
  expect(about("drain-refused-local-storage")).toContain("default/cache");
  expect(about("admission-webhook-down")).toContain("policy");
  expect(about("helm-removed-api")).toContain("shaper");
  expect(about("removed-api-in-use")).toContain("flowschemas");
  expect(about("pods-cannot-move")).toContain("pinned");
  expect(about("single-replicas")).toContain("cache");
});

test("faults on nodes are named", async ({ onTestFinished }) => {
  const config = "/etc/containerd/config.toml";
  const scheduler = "/etc/kubernetes/manifests/kube-scheduler.yaml";
  const etcdClient = "/etc/kubernetes/pki/etcd/healthcheck-client";
  const socket = (path) =>
    cluster.kubectl("annotate", "--overwrite", "node", "cp1", `kubeadm.alpha.kubernetes.io/cri-socket=unix://${path}`);
  const undo = [
    await edit("cp1", scheduler, `sed -i 's/^    - kube-scheduler$/&\\n    - --v=2/' ${scheduler}`),
    await edit(
      "cp1",
      `${etcdClient}.crt`,
      `cd /etc/kubernetes/pki/etcd; openssl x509 -in ${etcdClient}.crt -CA ca.crt -CAkey ca.key -days 3650 -out /root/long.crt; cp /root/long.crt ${etcdClient}.crt`,
    ),
    await edit(
      "w1",
      config,
      `printf '[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]\\nSystemdCgroup = true\\n' >>${config}`,
    ),
    await edit("w2", config, `echo 'not toml' >>${config}`),
    await edit(
      "w2",
      "/etc/apt/sources.list.d/kubernetes.list",
      "sed -i 's#/core:#/gone/core:#' /etc/apt/sources.list.d/kubernetes.list",
    ),
    () => cluster.on("w1", MEND_REGISTRY),
    () => socket("/var/run/containerd/containerd.sock"),
    () => etcdAlarm("DEACTIVATE"),
  ];
  onTestFinished(async () => {
    for (const step of undo.toReversed()) await step();
  });
  await cluster.on("w1", SILENCE_REGISTRY);
  await socket("/var/run/dockershim.sock");
  await etcdAlarm("ACTIVATE");

  const { about } = await plan("1.30.3");
  expect(about("manifest-edits-discarded")).toMatch(/^blocker: .*: kube-scheduler --v on cp1\.$/);
  expect(about("certificate-lifetime-shortened")).toContain("etcd/healthcheck-client.crt on cp1");
  expect(about("cgroup-driver-mismatch")).toContain("w1");
  expect(about("containerd-config-invalid")).toContain("w2");
  expect(about("package-version-not-found")).toContain("w2");
  expect(about("image-registry-unreachable")).toContain("w1");
  expect(about("stale-dockershim-socket")).toMatch(/^blocker: .*cp1/);
  expect(about("etcd-nospace")).toMatch(/^blocker: /);

  await cluster.cutSsh("w1");
  undo.push(() => cluster.mendSsh("w1"));
  expect((await plan("1.30.3")).about("node-unreachable")).toMatch(/^blocker: .*w1/);
});

test("dry starts name a flag or gate that the target does not know, and disturb nothing", async ({
  onTestFinished,
}) => {
  const setApiServer = (from, to) =>
    cluster.on(
      "cp1",
      `export KUBECONFIG=/etc/kubernetes/admin.conf; kubectl -n kube-system get cm kubeadm-config -o yaml | sed '${from}${to}' | kubectl replace -f -`,
    );
  const processes = () =>
    Promise.all(cluster.nodes.map((node) => cluster.on(node, "pgrep -x 'kubelet|kube-apiserver|etcd'")));
  const before = await processes();
  await cluster.on("w1", kubeletArgs("--no-such-flag=1"));
  await cluster.on("w2", kubeletArgs(REMOVED_GATE));
  await setApiServer("s/^      extraArgs:$/", "&\\n        no-such-option: yes-please/");
  onTestFinished(async () => {
    await Promise.all(cluster.workers.map((node) => cluster.on(node, kubeletArgs(""))));
    await setApiServer("/no-such-option/", "d");
  });

  const { status, about } = await plan("1.30.3", "--dry-start");
  expect(status).toBe(1);
  expect(about("removed-kubelet-flag")).toMatch(/^blocker: w1: .*--no-such-flag/);
  expect(about("removed-feature-gate")).toMatch(/^blocker: w2: .*KubeletPodResources/);
  expect(about("removed-apiserver-flag")).toMatch(/^blocker: cp1: .*--no-such-option/);
  expect(await processes()).toEqual(before);
  expect(await nodeStates(cluster)).toEqual(allReadyOn(cluster, "v1.29.4"));
});

test("over two minors, a fault met while staging and six planted after it are each diagnosed in the thread", async ({
  onTestFinished,
}) => {
  const team = await startTeam(cluster, { settings: { drainTimeout: "30s" } });
  onTestFinished(() => team.stop());
  const staged = "/var/lib/upkeel/runs/*/staged/v1.30.3/kubeadm";
  let failures = 0;

  async function failsWith(kind, words) {
    failures += 1;
    const last = async () =>
      (await team.sql("SELECT failure, log FROM events WHERE failure IS NOT NULL ORDER BY id"))[failures - 1];
    const { failure, log } = await until(
      "a failure",
      async () => (await last()) ?? Promise.reject(new Error(team.thread())),
      600_000,
    );
    expect.soft(failure.cause?.kind, log.slice(-8000)).toBe(kind);
    console.log(`${kind}: ${failure.cause?.summary}\n${failure.evidence.join("\n")}`);
    expect.soft(failure.evidence.join("\n").toLowerCase()).toContain(words.toLowerCase());
    await team.slack.until(
      () =>
        team.thread().includes((failure.cause?.summary ?? failure.title).slice(0, 30)) &&
        team.slack.files().length === failures,
    );
  }
  const retry = () => team.reaches("failed").then(() => team.press("Retry"));
  const retryUntil = (step) => team.reaches("failed").then(() => Promise.all([team.begins(step), team.press("Retry")]));

  await cluster.on("w1", SILENCE_REGISTRY);
  await team.request("1.31");
  await team.press("Approve");
  await failsWith("image-registry-unreachable", "connection refused");
  expect(await nodeStates(cluster)).toEqual(allReadyOn(cluster, "v1.29.4"));
  await cluster.on("w1", MEND_REGISTRY);

  await retryUntil(/baseline/);
  await cluster.on("cp1", `echo x >>${staged}`);
  await failsWith("checksum-mismatch", "FAILED");
  await cluster.on("cp1", `truncate -s -2 ${staged}`);

  await cluster.apply(deadWebhook("batch", "jobs"));
  await retry();
  await failsWith("admission-webhook-down", "policy.example.com");
  await removePlanted(cluster);

  await cluster.on("cp1", "mkdir -p /etc/kubernetes/tmp; mount -t tmpfs -o size=4k tmpfs /etc/kubernetes/tmp");
  await retry();
  await failsWith("disk-full", "no space left on device");
  await cluster.on("cp1", "umount /etc/kubernetes/tmp");

  await cluster.kubectl("patch", "pdb", "web", "-p", '{"spec":{"maxUnavailable":0}}');
  await retryUntil(/w1\/drain/);
  await team.slack.until(() => /Waiting for w1 to drain.*PodDisruptionBudget default\/web/.test(team.thread()), 30_000);
  await failsWith("pdb-blocks-drain", "default/web");
  expect((await nodeStates(cluster)).w1).toBe("v1.29.4 Ready");
  await cluster.kubectl("patch", "pdb", "web", "-p", '{"spec":{"maxUnavailable":2}}');

  const mendConfig = await edit(
    "w1",
    "/var/lib/kubelet/config.yaml",
    "echo 'podPidsLimit: many' >>/var/lib/kubelet/config.yaml",
  );
  await retry();
  await failsWith("kubelet-config-invalid", "podPidsLimit");
  await mendConfig();

  await cluster.on("w2", kubeletArgs("--container-runtime-endpoint=unix:///run/nothing.sock"));
  await retry();
  await failsWith("container-runtime-down", "nothing.sock");
  await cluster.on("w2", kubeletArgs(""));

  await retry();
  await team.leaves("failed");
  await team.reaches("succeeded");
  expect(await nodeStates(cluster)).toEqual(allReadyOn(cluster, "v1.31.4"));
  const worked = (await jobsStarted(cluster, "w2")).filter((name) => /_(kubeadm|swap)$/.test(name));
  expect(worked, "each minor's kubeadm, and one swap").toEqual([
    "0-configs-v1.30.3_w2_kubeadm",
    "0-kubelets-v1.31.4_w2_kubeadm",
    "0-kubelets-v1.31.4_w2_swap",
  ]);
});
