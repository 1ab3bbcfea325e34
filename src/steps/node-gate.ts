import { z } from "zod";
import type { Gate } from "../engine/handler.ts";
import { PATIENCE } from "../engine/step.ts";
import { asReported } from "../facts/version.ts";
import { findLease } from "../kube/leases.ts";
import { SECOND } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { holdingStill, NotYet } from "../runtime/wait.ts";
import { nodeOf } from "./cordon.ts";
import type { Site } from "./site.ts";
import { newlyBrokenDaemons } from "./workloads.ts";

/** A kubelet that has started over this often is not going to come up, and the deadline is not waited out. */
const CRASHES = 2;
const HOLD = 3 * SECOND;

/**
 * Passes when the node runs the version and is Ready. A Node's status can be stale, after a crash or a restore, so
 * the process on the node must be that version too, and must have renewed the node's Lease.
 */
export const nodeGate =
  (site: Site): Gate =>
  async (context) => {
    const { step, clock } = context;
    const { version } = z.object({ version: z.string() }).parse(step.params);
    let fewest = Number.POSITIVE_INFINITY;

    async function look(): Promise<string | NotYet> {
      const kubelet = await site.host(step.target).read(site.probes(step.target).kubelet);
      fewest = Math.min(fewest, kubelet.restarts);
      if (!kubelet.running) {
        if (kubelet.restarts - fewest < CRASHES && !kubelet.state.startsWith("failed")) {
          return new NotYet(`the kubelet is not running (${kubelet.state})`);
        }
        throw new UpkeelError(
          "kubelet-crashing",
          `The ${version} kubelet on ${step.target} exits each time it is started.`,
        );
      }
      if (asReported(kubelet.running) !== asReported(version))
        return new NotYet(`the kubelet that runs is ${kubelet.running}`);
      const lease = await findLease(site.api, "kube-node-lease", step.target);
      if ((lease?.renewedAt ?? 0) < kubelet.startedAt)
        return new NotYet("its kubelet has not reported since it started");
      const node = await nodeOf(site, context);
      if (node.version !== asReported(version)) return new NotYet(`it still reports ${node.version}`);
      if (!node.ready) return new NotYet(node.troubles.join("; ") || "it is not Ready");
      return (await newlyBrokenDaemons(site, context)) ?? String(kubelet.startedAt);
    }

    const wait = { what: `${step.target} to be Ready on ${version}`, timeoutMs: PATIENCE, everyMs: SECOND / 2 };
    await context.wait(wait, holdingStill(clock, HOLD, look));
  };
