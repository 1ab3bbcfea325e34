import { z } from "zod";
import type { StepContext } from "../../../engine/handler.ts";
import { list } from "../../../kube/calls.ts";
import { listNodes } from "../../../kube/nodes.ts";
import { messageOf } from "../../../runtime/errors.ts";
import { nameOf } from "../groups.ts";
import { byName, isUp } from "../machines.ts";
import { anyStatus, troublesIn } from "../objects.ts";
import { groupOf, type Kit, look } from "./kit.ts";

const MOST_MACHINES = 3;

const event = z.object({
  involvedObject: z.object({ kind: z.string().default(""), name: z.string().default("") }),
  reason: z.string().default(""),
  message: z.string().default(""),
});

const withStatus = z.object({ status: anyStatus.prefault({}) }).transform(({ status }) => troublesIn(status));

async function collect(kit: Kit, context: StepContext): Promise<string[]> {
  const { management, site } = kit;
  const managed = await look(kit);
  const { cluster } = managed;
  const group = groupOf(managed, context) ?? managed.controlPlane;
  const nodes = await listNodes(site.api).catch(() => undefined);
  const suspects = group.machines
    .filter((machine) => (nodes ? !isUp(machine, byName(nodes)) : !machine.node || machine.deleting))
    .slice(0, MOST_MACHINES);
  const about = (object: { kind: string; name: string }, lines: string[] = []): string[] =>
    lines.map((line) => `${nameOf(object)}: ${line}`);
  const infrastructure = await Promise.all(
    suspects.map(async ({ infrastructure: ref }) => about(ref, await management.find(ref, withStatus).catch(() => []))),
  );
  const names = new Set([group.name, ...suspects.flatMap(({ name, infrastructure }) => [name, infrastructure.name])]);
  const events = await list(management.api, `/api/v1/namespaces/${management.namespace}/events`, event, {
    fieldSelector: "type=Warning",
  }).catch(() => []);
  const unmatched = suspects.some(({ node }) => !node) ? (nodes ?? []).filter(({ providerId }) => !providerId) : [];
  return [
    ...about(cluster, cluster.troubles),
    ...about(group, group.troubles),
    ...suspects.flatMap(({ name, troubles }) => about({ kind: "Machine", name }, troubles)),
    ...infrastructure.flat(),
    ...events
      .filter(({ involvedObject }) => names.has(involvedObject.name))
      .slice(-20)
      .flatMap(({ involvedObject, reason, message }) => about(involvedObject, [`Warning ${reason}: ${message}`])),
    ...unmatched.map(({ name }) => `Node ${name} has no providerID`),
    ...(nodes ? [] : [`The control-plane endpoint ${cluster.endpoint} does not answer`]),
  ];
}

/** What the management cluster has to say of a rollout that stands still, for the diagnosis. No machine can be asked. */
export const evidenceFor = (kit: Kit, context: StepContext): Promise<string> =>
  collect(kit, context).then(
    (lines) => lines.join("\n"),
    (error: unknown) => `The management cluster could not be asked: ${messageOf(error)}`,
  );
