import { z } from "zod";
import type { Gate, Handlers, StepContext } from "../../../engine/handler.ts";
import { listNodes } from "../../../kube/nodes.ts";
import { MINUTE, SECOND } from "../../../runtime/clock.ts";
import { hasCode, UpkeelError } from "../../../runtime/errors.ts";
import { NotYet } from "../../../runtime/wait.ts";
import { counted, listed } from "../../../runtime/words.ts";
import { worseThanBefore } from "../../../steps/workloads.ts";
import { ailmentsOf, type Group, nameOf } from "../groups.ts";
import { byName, describeMachine, fits, type Nodes, strayKubelet, tally } from "../machines.ts";
import { groupsOf, type Managed } from "../management.ts";
import { evidenceFor } from "./evidence.ts";
import { groupOf, type Kit, look } from "./kit.ts";

const params = z.object({ version: z.string(), count: z.number().optional() });

const directionOf = ({ plan }: StepContext): "up" | "down" => (plan.purpose === "upgrade" ? "up" : "down");

type Tally = ReturnType<typeof tally>;

/** What no waiting would mend. */
function refuseLostCause(managed: Managed, group: Group, { up, coming }: Tally, nodes: Nodes, context: StepContext) {
  const { version } = params.parse(context.step.params);
  const direction = directionOf(context);
  const { topology } = managed.cluster;
  const asked = group.managed && topology && direction === "up" ? { ...managed.cluster, ...topology } : group;
  if (!fits(asked.version, version, direction)) {
    throw new UpkeelError("version-put-back", `Something has set ${nameOf(asked)} to ${asked.version}.`, {
      fix: `Set it to ${version} at its source, and retry. If that is Git, write \`gitOps: true\` under \`capi\`.`,
    });
  }
  for (const machine of [...up, ...coming]) {
    const kubelet = strayKubelet(machine, nodes);
    if (machine.failure) throw new UpkeelError("machine-failed", `${machine.name} has failed: ${machine.failure}`);
    if (!kubelet) continue;
    const message = `${machine.name} was made for ${machine.version}, but its kubelet is ${kubelet}.`;
    throw new UpkeelError("wrong-image", `${message} Cluster API goes on replacing machines all the same.`, {
      fix: `Give ${nameOf(group)} a machine template whose image has ${machine.version}, and retry.`,
    });
  }
}

function describeWait(managed: Managed, group: Group, { old, coming }: Tally, nodes: Nodes): string {
  const paused = [managed.cluster, group].find((one) => one.paused);
  const busy = [...coming, ...old.filter(({ deleting }) => deleting)].map((one) => describeMachine(one, nodes));
  if (paused) return `${nameOf(paused)} is paused`;
  if (busy.length) return listed(busy, 2);
  return old.length ? `${counted(old.length, "machine")} to go, and none is being replaced` : "a machine is missing";
}

/**
 * Passes when `count` machines have been replaced, or with no count when all have and the controller agrees. Cluster API
 * never gives up by itself, so there is a deadline, which starts over each time that an old machine goes.
 */
const rolloutGate =
  (kit: Kit): Gate =>
  async (context) => {
    const { version, count } = params.parse(context.step.params);
    let fewest: number | undefined;

    async function probe(): Promise<"done" | "moved" | NotYet> {
      const managed = await look(kit);
      const group = groupOf(managed, context);
      if (!group) {
        if (!count) context.remark("It has been deleted.");
        return "done";
      }
      const nodes = byName(await listNodes(kit.site.api));
      const found = tally(group, nodes, version, directionOf(context));
      refuseLostCause(managed, group, found, nodes, context);
      const needed = Math.min(count ?? group.replicas, group.replicas);
      const before = fewest;
      fewest = Math.min(fewest ?? Infinity, found.old.length);
      if (found.up.length < needed || found.old.length > group.replicas - needed) {
        return before !== undefined && fewest < before
          ? "moved"
          : new NotYet(describeWait(managed, group, found, nodes));
      }
      const latest = count && found.up[count - 1];
      if (latest) context.remark(`${latest.node} is Ready on ${version}.`);
      if (count) return "done";
      const lags = !fits(group.version, version, directionOf(context)) && `it is still set to ${group.version}`;
      const why = lags || group.unfinished || (group.controlPlane && ailmentsOf(managed.controlPlane)[0]);
      return why ? new NotYet(why) : "done";
    }

    const what = count ? `a machine on ${version}` : `the rollout of ${version} to end`;
    const wait = { what, timeoutMs: kit.capi.machineTimeout, everyMs: 2 * SECOND };
    try {
      let seen = "moved";
      while (seen === "moved") seen = await context.wait(wait, probe);
    } catch (error) {
      if (!hasCode(error, "deadline") && !hasCode(error, "machine-failed")) throw error;
      throw new UpkeelError("rollout-stalled", error.message, {
        output: await evidenceFor(kit, context),
        fix: "Mend what holds the machine up, and retry. Delete its Machine to have Cluster API make another, or raise `capi.machineTimeout` if it is only slow.",
      });
    }
  };

export const gateHandlers = (kit: Kit): Handlers => ({
  "capi-machine": rolloutGate(kit),
  "capi-rollout": rolloutGate(kit),

  "capi-workloads": (context) =>
    context.wait({ what: "the moved pods", timeoutMs: 10 * MINUTE, everyMs: 2 * SECOND }, () =>
      worseThanBefore(kit.site, context),
    ),

  async "capi-leftovers"(context) {
    const managed = await look(kit);
    const rolling = groupsOf(managed).filter(
      ({ unfinished, version, machines }) => unfinished || machines.some((one) => !fits(one.version, version, "up")),
    );
    if (rolling.length) context.remark(`Cluster API goes on replacing the machines of ${listed(rolling.map(nameOf))}.`);
  },
});
