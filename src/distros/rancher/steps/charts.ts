import { z } from "zod";
import type { Gate, Handlers, StepContext } from "../../../engine/handler.ts";
import { PATIENCE } from "../../../engine/step.ts";
import { ownerKey, type Pod } from "../../../facts/pod.ts";
import { shortfall } from "../../../facts/workload.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { type HelmChart, listHelmCharts } from "../../../kube/helm-charts.ts";
import { crashLog } from "../../../kube/logs.ts";
import { listPods } from "../../../kube/pods.ts";
import { listWorkloads } from "../../../kube/workloads.ts";
import { MINUTE, SECOND } from "../../../runtime/clock.ts";
import { UpkeelError } from "../../../runtime/errors.ts";
import { redact } from "../../../runtime/redact.ts";
import { holdingStill, NotYet } from "../../../runtime/wait.ts";
import { listed } from "../../../runtime/words.ts";
import { baselineOf } from "../../../steps/baseline.ts";
import { describePod } from "../../../steps/workloads.ts";
import { nodeNamed } from "../basis.ts";
import { bundledCharts } from "../node/service.ts";
import { type Kit, textOf } from "./kit.ts";

/** Each chart's name, digest and Job. The new Job has the old one's name, so only its UID tells that it is new. */
const notes = z.array(z.tuple([z.string(), z.string(), z.string()])).default([]);

const noteCharts =
  ({ site }: Kit): Gate =>
  async (context) => {
    const wait = { what: "the API", timeoutMs: PATIENCE, everyMs: SECOND };
    const charts = await context.wait(wait, () => listHelmCharts(site.api));
    await context.keep(charts.map(({ name, digest, job }) => [name, digest, job?.uid ?? ""]));
  };

/** A Job's pod is tried a thousand times before the Job fails, so the pod is what is judged. */
const CRASHES = 2;

async function helmFailure(api: KubeApi, chart: string, pod: Pod): Promise<UpkeelError> {
  const log = await crashLog(api, pod).catch(() => undefined);
  const said = log?.split("\n").findLast((line) => line.startsWith("Error:"));
  const quote = said ? ` Helm says: ${redact(said).slice(0, 500)}` : "";
  return new UpkeelError("chart-failed", `The chart ${chart} does not install: ${describePod(pod)}.${quote}`);
}

/** What was whole before has to be rolled out. A pod that was down, as on a dead node, can hold a rollout up for good. */
async function rollouts(api: KubeApi, context: StepContext, charts: readonly HelmChart[]): Promise<NotYet | undefined> {
  const { shortfalls } = baselineOf(context);
  const behind = (await listWorkloads(api)).filter((workload) => {
    const before = shortfalls.get(workload.key) ?? 0;
    const bundled = charts.some(({ name }) => name === workload.annotations["meta.helm.sh/release-name"]);
    return bundled && (shortfall(workload) > before || (before === 0 && !workload.rolledOut));
  });
  if (!behind.length) return undefined;
  const unwell = (await listPods(api)).filter((pod) => pod.trouble && behind.some(({ key }) => key === ownerKey(pod)));
  const said = behind.map(({ key, ready, desired }) => `${key} is rolling out, with ${ready} of ${desired} ready`);
  return new NotYet(listed([...unwell.map(describePod), ...said], 3));
}

/** Passes when the cluster has the last server's charts, a Job has installed each as it now is, and their pods are up. */
const chartGate =
  ({ site, basis }: Kit): Gate =>
  async (context) => {
    const { api } = site;
    const server = nodeNamed(basis, textOf(context, "server"));
    const noted = notes.parse(context.outputOf("note-charts", context.step.target));
    const firstSeen = new Map<string, number>();

    const isInstalled = ({ name, digest, job }: HelmChart): boolean =>
      !!job?.complete && !noted.some((was) => was[0] === name && was[1] !== digest && was[2] === job.uid);

    /** Crashes from before the gate do not count: a chart may fail while older API servers remain, or since be mended. */
    async function whyNotInstalled(charts: readonly HelmChart[]): Promise<NotYet> {
      const pods = (await listPods(api)).filter(({ finished, terminating }) => !finished && !terminating);
      const reasons: string[] = [];
      for (const { name, job } of charts) {
        const pod = pods.find((one) => ownerKey(one) === `Job kube-system/${job?.name}`);
        if (pod && !firstSeen.has(pod.uid)) firstSeen.set(pod.uid, pod.restarts);
        const crashedAgain = pod && pod.restarts >= CRASHES && pod.restarts > (firstSeen.get(pod.uid) ?? 0);
        if (crashedAgain && pod.trouble?.startsWith("CrashLoopBackOff")) throw await helmFailure(api, name, pod);
        reasons.push(pod ? describePod(pod) : `the Job of ${name} has yet to run`);
      }
      return new NotYet(listed(reasons, 3));
    }

    async function look(): Promise<string | NotYet> {
      const [onDisk, all] = await Promise.all([
        site.host(server.name).read(bundledCharts(server)),
        listHelmCharts(api),
      ]);
      const charts = all.filter(
        ({ name }) => onDisk.has(name) && !basis.charts.some((was) => was.name === name && was.broken),
      );
      const going = charts.find(({ deleting }) => deleting);
      if (going) return new NotYet(`waiting for delete of helm chart for kube-system/${going.name}`);
      const stale = charts.filter(({ name, digest }) => onDisk.get(name) !== digest).map(({ name }) => name);
      if (stale.length) return new NotYet(`not yet as in the manifests of ${server.name}: ${listed(stale)}`);
      const pending = charts.filter((chart) => !isInstalled(chart));
      if (pending.length) return whyNotInstalled(pending);
      return (await rollouts(api, context, charts)) ?? charts.map(({ job }) => job?.uid).join();
    }

    const timeoutMs = 10 * MINUTE + basis.nodes.length * 30 * SECOND;
    await context.wait(
      { what: "the bundled charts", timeoutMs, everyMs: 2 * SECOND },
      holdingStill(context.clock, z.number().parse(context.step.params.holdMs), look),
    );
  };

export const chartHandlers = (kit: Kit): Handlers => ({
  "note-charts": noteCharts(kit),
  "gate-charts": chartGate(kit),
});
