import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { buttonsOf, startSlackStandIn, textOf } from "../../src/demo/slack/stand-in.ts";
import { MINUTE } from "../../src/runtime/clock.ts";
import { startCluster } from "./harness/cluster.ts";
import { run, until } from "./harness/commands.ts";
import { HELM } from "./harness/helm.ts";
import { kubectlCommand } from "./harness/workload.ts";
import { startNewcomerMachine } from "./newcomer-machine.ts";
import { APPROVER, allReadyOn, apiVersion, CHANNEL, nodeStates, REQUESTER } from "./team.ts";

const ROOT = join(import.meta.dirname, "../..");
const GUIDE = readFileSync(join(ROOT, "docs/getting-started.md"), "utf8");
const [_install, ...BLOCKS] = [...GUIDE.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);

let cluster: Awaited<ReturnType<typeof startCluster>>;
let slack: Awaited<ReturnType<typeof startSlackStandIn>>;
let machine: Awaited<ReturnType<typeof startNewcomerMachine>>;

beforeAll(async () => {
  const users = [REQUESTER, APPROVER].map((id) => ({ id, name: id.slice(2).toLowerCase() }));
  slack = await startSlackStandIn({ users, channels: [{ id: CHANNEL, name: "upgrades" }] });
  cluster = await startCluster({ version: "1.32.2", controlPlanes: 1, workers: 0 });
  machine = await startNewcomerMachine(slack);
});

afterAll(async () => {
  await machine?.stop();
  await Promise.all([cluster?.stop(), slack?.close()]);
});

/** The guide's block as it is written, but for the example address and the tokens. */
const typed = (block, answers?) =>
  machine.type(
    `[ ! -d upkeel-config ] || cd upkeel-config\n${block}`
      .replace("192.0.2.11", cluster.address("cp1"))
      .replace("xoxb-…", slack.botToken)
      .replace("xapp-…", `${slack.appToken}\nSLACK_API_URL=${slack.apiUrl}`),
    answers,
  );

const metrics = () => machine.asRoot("curl -fsS http://127.0.0.1:9464/metrics");

async function expectConfinement() {
  const pid = await machine.asRoot("systemctl show upkeel -p MainPID --value");
  const status = await machine.asRoot(`cat /proc/${pid}/status`);
  for (const line of [/^Uid:\t[1-9]/m, /^CapBnd:\t0+$/m, /^NoNewPrivs:\t1$/m, /^Seccomp:\t2$/m]) {
    expect(status).toMatch(line);
  }
  const inside = (command) => machine.asRoot(`nsenter --mount --target ${pid} ${command}`);
  await expect(inside("touch /etc/upkeel/planted")).rejects.toThrow("Read-only file system");
  expect(await inside("ls -A /home")).toBe("");
  expect(await machine.asRoot("ss -Hltn sport = :9464")).toMatch(/^LISTEN.* 127\.0\.0\.1:9464 [^\n]*$/);
}

async function upgradeFromSlack() {
  const card = () => slack.messages().find((each) => !each.thread_ts && each.text.includes("Upgrade prod "));
  await slack.command({ user: REQUESTER, channel: CHANNEL, text: /type `\/upgrade (.*?)`/.exec(GUIDE)[1] });
  const message = await slack.until(() => [card()].find((each) => each && buttonsOf(each).includes("Approve")), MINUTE);
  await slack.click({ user: APPROVER, message, label: "Approve" });

  // While the run is under way, the file is broken and then mended.
  await machine.asRoot("echo 'windws: []' >>/etc/upkeel/upkeel.yaml");
  await expect(machine.asRoot("systemctl reload upkeel")).rejects.toThrow();
  await until("the fault to show", async () => expect(await metrics()).toContain("upkeel_config_valid 0"), MINUTE);
  await machine.asRoot("sed -i '$d' /etc/upkeel/upkeel.yaml && systemctl reload upkeel");
  await until("the fault to go", async () => expect(await metrics()).toContain("upkeel_config_valid 1"), MINUTE);

  await slack.until(() => /: (succeeded|failed)$/.test(card().text), 5 * MINUTE);
  expect(card().text, slack.thread(card()).map(textOf).join("\n")).toMatch(/succeeded$/);
}

test("the guide takes a newcomer from one address to an upgraded cluster", async ({ onTestFailed }) => {
  onTestFailed(async () => console.error(await machine.asRoot("journalctl -u upkeel -n 60 --no-pager")));
  const [key, init, tokens, check, service, history, ...untried] = BLOCKS;
  expect(untried).toEqual([]);

  await typed(key);
  await cluster.on("cp1", "cat >>/home/ops/.ssh/authorized_keys", `${await typed("cat id_ed25519.pub")}\n`);
  const [, fingerprint] = (await cluster.on("cp1", "ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub")).split(" ");
  const begun = await typed(init, [CHANNEL, `${REQUESTER} ${APPROVER}`, "y"]);
  for (const text of [fingerprint, "Found kubeadm v1.32.2 with 1 node.", "socket_mode_enabled"]) {
    expect(begun).toContain(text);
  }
  await typed(tokens);
  await typed(`echo '    releases: ${cluster.releases}' >>upkeel.yaml`);
  expect(await typed(check)).toMatch(/api prod cp1 .*Nothing to mend\..*v1\.32\.2 → v1\.32\.3/s);

  expect(await typed(service)).toMatch(/ok$/);
  await expectConfinement();
  await upgradeFromSlack();
  expect([await apiVersion(cluster), await nodeStates(cluster)]).toEqual(["v1.32.3", allReadyOn(cluster, "v1.32.3")]);
  expect(await typed(history)).toMatch(/succeeded +v1\.32\.2 → v1\.32\.3 .*first try/);
  expect(await metrics()).toContain('upkeel_runs{state="succeeded"} 1');

  await machine.asRoot("systemctl stop upkeel");
  const ending = await machine.asRoot("systemctl show upkeel -p NRestarts -p Result -p ExecMainStatus");
  expect(ending.split("\n").sort()).toEqual(["ExecMainStatus=0", "NRestarts=0", "Result=success"]);
});

test("the Helm chart passes a server-side dry run, under the restricted Pod Security Standard", async () => {
  const helm = (...words) => run([HELM, "--kubeconfig", cluster.kubeconfig, "--namespace", "upkeel", ...words]);
  const config = join(ROOT, "deploy/upkeel.example.yaml");
  const release = [
    "upkeel",
    join(ROOT, "deploy/helm/upkeel"),
    "--set=image=example.com/upkeel:1",
    `--set-file=config=${config}`,
  ];
  await cluster.kubectl("create", "namespace", "upkeel");
  await cluster.kubectl("label", "namespace", "upkeel", "pod-security.kubernetes.io/warn=restricted");
  expect(await helm("install", ...release, "--dry-run=server")).toContain("STATUS: pending-install");

  // Helm's dry run sends no object through admission, and kubectl's does.
  const apply = [
    "apply",
    "--dry-run=server",
    "--namespace=upkeel",
    "--validate=strict",
    "--warnings-as-errors",
    "-o",
    "name",
    "-f",
    "-",
  ];
  const admitted = await run(kubectlCommand(cluster.version, apply), await helm("template", ...release));
  expect(admitted.split("\n").sort()).toEqual(
    ["configmap", "deployment.apps", "poddisruptionbudget.policy", "service"].map((kind) => `${kind}/upkeel`),
  );
});
