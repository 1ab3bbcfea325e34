import { z } from "zod";
import type { Gate } from "../engine/handler.ts";
import { ownerKey, type Pod } from "../facts/pod.ts";
import { asReported, isOlder } from "../facts/version.ts";
import { listNodes } from "../kube/nodes.ts";
import { listPods } from "../kube/pods.ts";
import { MINUTE, SECOND } from "../runtime/clock.ts";
import { holdingStill, NotYet } from "../runtime/wait.ts";
import { listed } from "../runtime/words.ts";
import { baselineOf } from "./baseline.ts";
import type { Site } from "./site.ts";
import { describePod, isFlapping, wasHealthy, worseThanBefore } from "./workloads.ts";

/** Longer than the first back-off of a container that crashes, which is 10 s. */
const QUIET = 12 * SECOND;

/** Passes when the nodes are Ready on their versions, workloads are as whole as before, and nothing keeps restarting. */
export const verify =
  (site: Site): Gate =>
  async (context) => {
    const versions = new Map(z.array(z.tuple([z.string(), z.string()])).parse(context.step.params.versions));
    const before = baselineOf(context);
    const restarts = new Map<string, number>();

    async function look(): Promise<string | NotYet> {
      const nodes = await listNodes(site.api);
      const wrong = nodes.filter(
        ({ name, ready, version }) =>
          versions.has(name) && !(ready && version === asReported(versions.get(name) ?? "")),
      );
      if (wrong.length) {
        return new NotYet(
          listed(wrong.map(({ name, ready, version }) => `${name} is ${ready ? `on ${version}` : "not Ready"}`)),
        );
      }
      const behind = nodes.filter(({ name, version }) => !versions.has(name) && isOlder(version, context.plan.to));
      if (behind.length && context.plan.purpose === "upgrade") {
        const names = listed(behind.map(({ name, version }) => `${name} (${version})`));
        context.remark(`Not part of this run, and still behind: ${names}. The same upgrade again finishes them.`);
      }
      const pods = await listPods(site.api);
      const grew = (pod: Pod): boolean => pod.restarts > (restarts.get(pod.uid) ?? pod.restarts);
      // Controllers exit each time that they lose their lease, so a static pod is judged only by what it does now.
      const restarting = pods.filter((pod) =>
        pod.owner?.kind === "Node"
          ? grew(pod) && !before.restless.has(ownerKey(pod))
          : wasHealthy(before, pod) && (grew(pod) || isFlapping(context, pod)),
      );
      for (const pod of pods) restarts.set(pod.uid, pod.restarts);
      if (restarting.length) return new NotYet(`restarting: ${listed(restarting.map(describePod), 3)}`);
      return (await worseThanBefore(site, context)) ?? "quiet";
    }

    const wait = { what: "the cluster to settle", timeoutMs: 10 * MINUTE, everyMs: 3 * SECOND };
    await context.wait(wait, holdingStill(context.clock, QUIET, look));
  };
