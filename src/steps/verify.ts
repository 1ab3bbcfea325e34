import { z } from "zod";
import type { Gate } from "../engine/handler.ts";
import { ownerKey, podName } from "../facts/pod.ts";
import { isOlder } from "../facts/version.ts";
import { listNodes } from "../kube/nodes.ts";
import { listPods } from "../kube/pods.ts";
import { MINUTE, SECOND } from "../runtime/clock.ts";
import { holdingStill, NotYet } from "../runtime/wait.ts";
import { listed } from "../runtime/words.ts";
import type { Site } from "./site.ts";
import { baselineOf, worseThanBefore } from "./workloads.ts";

/** Longer than the first back-off of a container that crashes, which is 10 s. */
const QUIET = 12 * SECOND;

/** Passes when the nodes are Ready on their versions, workloads are as whole as before, and nothing keeps restarting. */
export const verify =
  (site: Site): Gate =>
  async (context) => {
    const versions = new Map(z.array(z.tuple([z.string(), z.string()])).parse(context.step.params.versions));
    const { shortfalls, restless } = baselineOf(context);
    const restarts = new Map<string, number>();

    async function look(): Promise<string | NotYet> {
      const nodes = await listNodes(site.api);
      const wrong = nodes.filter(
        ({ name, ready, version }) => versions.has(name) && !(ready && version === versions.get(name)),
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
      const watched = (await listPods(site.api)).filter(
        (pod) => (pod.owner?.kind === "Node" || shortfalls.get(ownerKey(pod)) === 0) && !restless.has(ownerKey(pod)),
      );
      const restarting = watched.filter(
        (pod) => pod.restarts > (restarts.get(pod.uid) ?? pod.restarts) || pod.trouble?.startsWith("CrashLoopBackOff"),
      );
      for (const pod of watched) restarts.set(pod.uid, pod.restarts);
      if (restarting.length) {
        return new NotYet(
          listed(
            restarting.map((pod) => `${podName(pod)} keeps restarting (${pod.trouble ?? "running now"})`),
            3,
          ),
        );
      }
      return (await worseThanBefore(site, context)) ?? "quiet";
    }

    const wait = { what: "the cluster to settle", timeoutMs: 10 * MINUTE, everyMs: 3 * SECOND };
    await context.wait(wait, holdingStill(context.clock, QUIET, look));
  };
