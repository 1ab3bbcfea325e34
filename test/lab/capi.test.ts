import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { nodesOf } from "../../src/demo/fleet/spec.ts";
import { buttonsOf, startSlackStandIn, textOf } from "../../src/demo/slack/stand-in.ts";
import { send } from "../../src/kube/calls.ts";
import { MINUTE } from "../../src/runtime/clock.ts";
import { slackEnv, spawnBot } from "../bot-process.ts";
import { startPostgres } from "../postgres-server.ts";
import { startServers } from "./capi/api-server.ts";
import { startManagement } from "./capi/management.ts";
import { put, until } from "./harness/commands.ts";

const [OLD, NEW] = ["v1.29.4", "v1.30.9"];
const [REQUESTER, SECOND_APPROVER] = ["U0REQUESTER", "U0SECONDAPPROVER"];
const VERSIONS = ["v1beta1", "v1beta2"];
const WEB = { kind: "Deployment", name: "web", replicas: 3, minAvailable: 2 };

/** Each has a channel and an approver of its own, so that they can go side by side. */
const CASES = VERSIONS.flatMap((apiVersion) =>
  ["KubeadmControlPlane", "RKE2ControlPlane"].flatMap((kind) =>
    [false, true].map((topology) => ({ apiVersion, kind, topology })),
  ),
).map((shape, index) => {
  const suffix = shape.kind === "RKE2ControlPlane" ? "+rke2r1" : "";
  const people = { channel: `C0CHANNEL${index}`, approver: `U0APPROVER${index}` };
  return { ...shape, ...people, name: `cluster${index}`, from: OLD + suffix, to: NEW + suffix };
});

vi.setConfig({ maxConcurrency: CASES.length });

const managements = new Map();
const clusters = new Map();
const endings = [() => slack.close()];

const slack = await startSlackStandIn({
  users: [REQUESTER, SECOND_APPROVER, ...CASES.map(({ approver }) => approver)].map((id) => ({ id, name: id })),
  channels: CASES.map(({ channel, name }) => ({ id: channel, name })),
});

beforeAll(async () => {
  const servers = await startServers();
  endings.unshift(() => servers.stop());
  const manage = async (apiVersion) => {
    const management = await startManagement(servers, apiVersion);
    endings.unshift(() => management.stop());
    managements.set(apiVersion, management);
    for (const { name, kind, topology, from } of CASES.filter((one) => one.apiVersion === apiVersion)) {
      // A ClusterClass would delete the template of the old image, and a finished group could not go back.
      const spec = { kind, topology, image: topology ? undefined : `ubuntu-kube-${OLD}` };
      clusters.set(name, await management.add(name, spec, { version: from, nodes: nodesOf(3, 2), workloads: [WEB] }));
    }
    await management.settled();
  };
  const [postgres] = await Promise.all([startPostgres(), ...VERSIONS.map(manage)]);
  endings.unshift(() => postgres.stop());

  const releases = join(servers.directory, "releases");
  await put(join(releases, NEW, "bin/linux/amd64/kubeadm.sha256"), "0".repeat(64));
  await put(join(releases, `${NEW}+rke2r1/sha256sum-amd64.txt`), `${"0".repeat(64)}  rke2.linux-amd64.tar.gz\n`);
  const sectionOf = ({ name, apiVersion, channel, approver }) => ({
    ...{
      channel,
      releases,
      approvers: [approver, SECOND_APPROVER],
      kubeconfig: managements.get(apiVersion).kubeconfigs.upkeel,
    },
    capi: { cluster: name, namespace: name, machineTimeout: "15s" },
  });
  const sections = Object.fromEntries(CASES.map((one) => [one.name, sectionOf(one)]));
  const config = join(servers.directory, "upkeel.yaml");
  await put(config, stringify({ slack: { channel: CASES[0].channel }, clusters: sections }));

  const bot = spawnBot(config, { ...slackEnv(slack), DATABASE_URL: postgres.url });
  endings.unshift(() => bot.stop());
  await until("the bot", async () => slack.connections() || Promise.reject(new Error("it has not connected")));
});

afterAll(async () => {
  const errors = [];
  for (const end of endings) await Promise.resolve(end()).catch((error) => errors.push(error));
  expect(errors).toEqual([]);
});

function conversation({ name, channel, approver }) {
  const card = () => slack.messages().find((each) => !each.thread_ts && each.text.includes(`Upgrade ${name} `));
  const state = () => card()?.text.split(": ").at(-1);
  const thread = () => slack.thread(card()).map(textOf).join("\n");
  return {
    thread,
    async request(version) {
      await slack.command({ user: REQUESTER, channel, text: `${name} ${version}` });
      return textOf(await slack.until(card, MINUTE));
    },
    async press(label, user = approver) {
      const message = await slack.until(() => buttonsOf(card()).includes(label) && card(), MINUTE);
      await slack.click({ user, message, label });
    },
    leaves: (was) => slack.until(() => state() !== was, MINUTE),
    async reaches(wanted) {
      await slack.until(() => [wanted, "failed"].includes(state()), 3 * MINUTE);
      expect(state(), thread()).toBe(wanted);
    },
    form: () =>
      slack.until(() => [slack.modal(approver)].find((view) => view && /Run \d+ on/.test(textOf(view))), MINUTE),
  };
}

const upgraded = [];

describe.concurrent("from Slack, against the real CRDs", () => {
  test.for(CASES)("$kind in $apiVersion, ClusterClass $topology: fails, retries and rolls back", async (given) => {
    const { name, from, to, approver } = given;
    const { capi, sim } = clusters.get(name);
    const chat = conversation(given);
    const kubelets = () => sim.state().nodes.map(({ kubelet }) => kubelet);
    capi.setFaults({ boot: { controlPlane: false, version: to, says: "failed to get CA certs: connection refused" } });

    const card = await chat.request(NEW);
    expect(card).toContain("cannot pause midway");
    expect(card).toContain("reverts workers only");
    await chat.press("Approve");
    await chat.reaches("failed");
    await slack.until(() => chat.thread().includes("cannot reach the control plane"), MINUTE);
    expect(kubelets()).toEqual([from, from, to, to, to]);

    capi.setFaults({ boot: undefined });
    await chat.press("Retry");
    await chat.leaves("failed");
    await chat.reaches("succeeded");
    expect(kubelets()).toEqual([to, to, to, to, to]);
    upgraded.push({ chat, nodes: sim.state().nodes });

    await chat.press("Roll back");
    const form = await chat.form();
    expect(textOf(form)).toContain(`The control plane stays on ${to}`);
    await slack.submit({ user: approver, view: form });
    await chat.press("Approve", SECOND_APPROVER);
    await chat.reaches("rolled back");
    expect(kubelets()).toEqual([to, to, to, from, from]);

    const budgets = sim.history().flatMap(({ state }) => state?.budgets ?? []);
    expect([budgets.filter(({ healthy, needed }) => healthy < needed), sim.state().lock]).toEqual([[], undefined]);
    expect(slack.refusals()).toEqual([]);
  });
});

// Eight runs at once share Slack's allowance for edits, so most of their threads are still catching up.
test("a thread names each new machine", async () => {
  const namesAll = ({ chat, nodes }) => nodes.every(({ name }) => chat.thread().includes(`${name} is Ready`));
  expect((await slack.until(() => upgraded.find(namesAll), 2 * MINUTE)).nodes).toHaveLength(5);
});

test("a Secret that is asked for by its metadata comes without its data", async () => {
  const [{ name, apiVersion }] = CASES;
  const request = { method: "GET", path: `/api/v1/namespaces/${name}/secrets/${name}-kubeconfig` };
  const { api } = managements.get(apiVersion);
  expect(await send(api, request)).toHaveProperty("data");
  expect(Object.keys(await send(api, { ...request, metadataOnly: true }))).toEqual(["kind", "apiVersion", "metadata"]);
});
