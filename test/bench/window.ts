// `window.ts WORKERS FROM …HOPS`: one cluster upgraded by the docs, and then a like one by upkeel with default settings.
import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { list, metadata } from "../../src/kube/calls.ts";
import { fileApi } from "../../src/kube/https-api.ts";
import { listNodes } from "../../src/kube/nodes.ts";
import { HOUR, SECOND } from "../../src/runtime/clock.ts";
import { startCluster } from "../lab/harness/cluster.ts";
import { watchService } from "../lab/harness/watch-service.ts";
import { startTeam } from "../lab/team.ts";
import { upgradeByTheDocs } from "./baseline.ts";
import { printHardware, report } from "./measure.ts";

const PODS = 8;
const [workers, from, ...hops] = process.argv.slice(2);

/** Looks from outside, four times a second, in the same way for both. While the API is away, what was last seen holds. */
function observe(cluster) {
  const api = fileApi(cluster.kubeconfig);
  const [pods, cordoned] = [new Set(), { all: 0, workers: 0 }];
  let going = true;
  const looking = (async () => {
    for (let [seen, at] = [[], Date.now()]; going; await delay(250)) {
      const nodes = await listNodes(api).catch(() => seen);
      const out = seen.filter((node) => node.cordoned);
      cordoned.all += out.length * (Date.now() - at);
      cordoned.workers += out.filter((node) => !node.controlPlane).length * (Date.now() - at);
      [seen, at] = [nodes, Date.now()];
      const web = await list(api, "/api/v1/namespaces/default/pods", z.object({ metadata })).catch(() => []);
      for (const pod of web) pods.add(pod.metadata.uid);
    }
  })();
  const client = watchService(cluster);
  return async () => {
    going = false;
    await looking;
    api.close();
    return { cordoned, evictions: pods.size - PODS, ...(await client.stop()) };
  };
}

async function measure(upgrade) {
  const cluster = await startCluster({ version: from, controlPlanes: 1, workers: Number(workers) });
  try {
    const stop = observe(cluster);
    const times = await upgrade(cluster).catch((error) => stop().then(() => Promise.reject(error)));
    return { ...times, ...(await stop()) };
  } finally {
    await cluster.stop();
  }
}

async function byTheDocs(cluster) {
  const start = Date.now();
  const floor = await upgradeByTheDocs(cluster, hops);
  return { window: Date.now() - start, floor };
}

/** With no `windows`, the window opens as staging ends. */
async function byUpkeel(cluster) {
  const team = await startTeam(cluster);
  try {
    await team.request(`v${hops.at(-1)}`);
    await team.press("Approve");
    await team.reaches("succeeded", HOUR);
    const steps = team.bots[0].log.filter(({ msg }) => msg === "step done");
    const named = (pattern) => steps.filter(({ step }) => pattern.test(step));
    const [opened, ended] = [named(/^stage\//).at(-1).time, named(/^kubelets-/).at(-1).time];
    return {
      window: ended - opened,
      floor: named(/^control-plane-.*\/kubeadm$/).reduce((sum, { ms }) => sum + ms, 0),
      staging: opened - steps[0].time,
      steps: steps.filter(({ time }) => time > opened && time <= ended),
    };
  } finally {
    await team.stop();
  }
}

const seconds = (ms) => Math.round(ms / SECOND);

function printProfile(steps) {
  const kindOf = ({ step, node }) => `${step.split("/")[2]} on ${/^w\d/.test(node) ? "workers" : node}`;
  const totals = new Map();
  for (const step of steps) totals.set(kindOf(step), [...(totals.get(kindOf(step)) ?? []), step.ms]);
  const sums = [...totals].map(([kind, all]) => ({ kind, count: all.length, ms: all.reduce((a, b) => a + b) }));
  console.log("upkeel's steps in the window, some of them side by side");
  for (const { kind, count, ms } of sums.sort((a, b) => b.ms - a.ms).filter((one) => one.ms >= SECOND)) {
    report(kind, `${seconds(ms)} s in ${count}`);
  }
}

printHardware();
console.log(`1 control plane and ${workers} workers, v${from} to v${hops.at(-1)}: baseline, upkeel, ratio`);
const [baseline, upkeel] = [await measure(byTheDocs), await measure(byUpkeel)];
const compare = (what, of) =>
  report(what, `${seconds(of(baseline))}, ${seconds(of(upkeel))}, ${(of(upkeel) / of(baseline)).toFixed(2)}`);
compare("seconds in the window", ({ window }) => window);
compare("of those, inside kubeadm upgrade apply", ({ floor }) => floor);
compare("node-seconds cordoned", ({ cordoned }) => cordoned.all);
compare("of those, workers", ({ cordoned }) => cordoned.workers);
const both = (what, of) => report(what, `${of(baseline)}, ${of(upkeel)}`);
both("window over floor", ({ window, floor }) => (window / floor).toFixed(2));
both("evictions per pod", ({ evictions }) => (evictions / PODS).toFixed(2));
both("failed requests", ({ failures, requests }) => `${failures.length} of ${requests}`);
report("upkeel's staging, before the window", `${seconds(upkeel.staging)} s`);
for (const failure of upkeel.failures) report("failed under upkeel", failure);
printProfile(upkeel.steps);
