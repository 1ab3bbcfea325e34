// Plan and checks for a large cluster and for a tenth of it, on a real etcd and API server. Run it under `unshare -n`.
import { strictEqual } from "node:assert";
import { fork } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { send } from "../../src/kube/calls.ts";
import { SECOND } from "../../src/runtime/clock.ts";
import { startServers } from "../lab/capi/api-server.ts";
import { run, until } from "../lab/harness/commands.ts";
import { megabytesOf, ms, printHardware, report, reportAgainst } from "./measure.ts";
import { fill } from "./plan-fill.ts";
import { leanConfig, withCleanUp } from "./stage.ts";

async function serverCpuMs(api) {
  const metrics = await send(api, { method: "GET", path: "/metrics" });
  return metrics.match(/^process_cpu_seconds_total (.+)/m)[1] * SECOND;
}

async function bench(nodes, onEnd) {
  const servers = await startServers();
  onEnd(servers.stop);
  const { api, kubeconfigs } = await servers.addApiServer("bench");
  const { pods, apps } = await fill({ api, etcd: servers.etcd, prefix: "/bench" }, nodes);
  await until("the API server's cache to hold every pod", async () => {
    const { metadata } = await send(api, { method: "GET", path: "/api/v1/pods", query: { limit: "1" } });
    strictEqual(metadata.remainingItemCount + 1, pods);
  });
  console.log(`\n${nodes} nodes, ${pods} pods, ${apps} Deployments with a budget each`);

  const config = join(servers.directory, "upkeel.yaml");
  await writeFile(config, leanConfig(["prod"]));
  const before = await serverCpuMs(api);
  const planner = fork(join(import.meta.dirname, "planner.ts"), [config, kubeconfigs.admin, nodes]);
  let cost = null;
  planner.on("message", (message) => (cost = message));
  await once(planner, "close");
  if (cost?.status !== 0) throw new Error(`There is no plan without blockers:\n${cost?.printed}`);
  if (process.env.LAB_LOG) console.error(cost.printed);
  report("plan and checks", `${ms(cost.ms)}, ${ms(cost.cpuMs)} of CPU, peak RSS ${megabytesOf(cost.peakKb)} MB`);
  report("the API server's CPU time meanwhile", ms((await serverCpuMs(api)) - before));
  return cost;
}

printHardware();
await run(["ip", "link", "set", "lo", "up"]);
const tenth = await withCleanUp((onEnd) => bench(100, onEnd));
const whole = await withCleanUp((onEnd) => bench(1000, onEnd));
reportAgainst("time", whole.ms / SECOND, 15, "s");
reportAgainst("peak RSS", megabytesOf(whole.peakKb), 500, "MB");
reportAgainst("time, against a tenth's", whole.ms / tenth.ms, 12, "times");
reportAgainst("CPU time, against a tenth's", whole.cpuMs / tenth.cpuMs, 12, "times");
