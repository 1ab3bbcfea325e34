import { z } from "zod";
import type { Handlers, StepContext } from "../../../engine/handler.ts";
import { isOlder } from "../../../facts/version.ts";
import { findLock } from "../../../kube/leases.ts";
import { hasCode, isTransient, messageOf, UpkeelError } from "../../../runtime/errors.ts";
import { NotYet } from "../../../runtime/wait.ts";
import { lockedBy } from "../../../steps/lock.ts";
import { standingOf, standingSchema } from "../basis.ts";
import { type Change, deferWorkers, describeChange, raiseGroup, raiseTopology, revertGroup } from "../changes.ts";
import { mergePatch } from "../edits.ts";
import { ailmentsOf, nameOf } from "../groups.ts";
import { groupsOf, type Managed } from "../management.ts";
import { FOR_THE_MANAGER, groupOf, type Kit, look, write } from "./kit.ts";
import { writeRecord } from "./record.ts";

const params = z.object({ version: z.string(), name: z.string(), entries: z.array(z.string()) }).partial();

/** What a step still has to change. */
async function changesFor({ management, capi }: Kit, managed: Managed, context: StepContext): Promise<Change[]> {
  const { version, name, entries = [] } = params.parse(context.step.params);
  if (!version) return deferWorkers(managed, entries, capi);
  if (!name) return raiseTopology(management, managed, version, capi);
  const group = groupOf(managed, context);
  if (!group) return [];
  if (context.plan.purpose === "upgrade") return raiseGroup(management, group, version, capi);
  return revertGroup(group, standingSchema.parse(context.step.params), capi);
}

async function make(kit: Kit, { object, edits, known, template }: Change, query?: Record<string, string>) {
  if (template) await write(kit, { method: "POST", path: template.collection, query, body: template.body }, 409);
  const { resourceVersion, uid } = object;
  const precondition = [
    { path: ["metadata", "resourceVersion"], from: undefined, to: resourceVersion },
    { path: ["metadata", "uid"], from: undefined, to: uid },
  ];
  await write(kit, { method: "PATCH", path: object.path, query, body: mergePatch(known, [...edits, ...precondition]) });
}

/** Why this is not the moment for a change. A paused object would take it, and roll out whenever it is unpaused. */
function objection({ cluster, controlPlane }: Managed, { object }: Change, context: StepContext): string | undefined {
  const paused = [cluster, object].find((one) => one.paused);
  if (paused) return `${nameOf(paused)} is paused`;
  if (object.kind !== "MachineDeployment") return undefined;
  // Until the deferral has been seen, the topology's controller would put its own version back.
  if (context.plan.purpose !== "upgrade")
    return cluster.observed ? undefined : "the Cluster's change has not been seen";
  const { version = "", name } = params.parse(context.step.params);
  if (!name) return undefined;
  const behind = [controlPlane, ...controlPlane.machines].find((one) => isOlder(one.version, version));
  const why = behind
    ? `${behind.name} is on ${behind.version}`
    : (ailmentsOf(controlPlane)[0] ?? controlPlane.unfinished);
  return why && `the control plane comes first, and ${why}`;
}

/** No host fences out a run whose lock was taken away. A rollback may be for an API that does not answer. */
async function requireLock({ site }: Kit, { plan }: StepContext): Promise<void> {
  const lock = await findLock(site.api).catch((error: unknown) => {
    if (plan.purpose === "upgrade" || !isTransient(error)) throw error;
  });
  if (lock?.holder && lock.holder !== site.key) throw lockedBy(lock.holder);
}

export function changeHandlers(kit: Kit): Handlers {
  const pending = async (context: StepContext): Promise<Change[]> => changesFor(kit, await look(kit), context);

  async function advance(context: StepContext): Promise<NotYet | undefined> {
    const managed = await look(kit);
    for (const change of await changesFor(kit, managed, context)) {
      if (change.syncedBy && context.stop.aborted) throw new UpkeelError("stopped", "The run is stopping.");
      if (change.syncedBy) return new NotYet(describeChange(change));
      const why = objection(managed, change, context);
      if (why) return new NotYet(why);
      await requireLock(kit, context);
      await make(kit, change);
    }
    return undefined;
  }

  return {
    "capi-change": {
      async observe(context) {
        const [change] = await pending(context);
        return change ? new NotYet(`this is still to be changed: ${describeChange(change)}`) : "done";
      },
      async apply(context) {
        const [first] = await context.wait(FOR_THE_MANAGER, () => pending(context));
        const sync = first?.syncedBy && { what: `${first.syncedBy} to sync`, timeoutMs: kit.capi.syncTimeout };
        await context
          .wait({ ...FOR_THE_MANAGER, ...sync }, () => advance(context))
          .catch((error: unknown) => {
            if (!sync || !hasCode(error, "deadline")) throw error;
            const fix = "Commit the change, see that it is synced, and press Retry.";
            throw new UpkeelError("not-synced", messageOf(error), { fix });
          });
      },
    },

    async "capi-diff"(context) {
      const changes = await context.wait(FOR_THE_MANAGER, () => pending(context));
      const diff = changes.filter(({ syncedBy }) => syncedBy).map(describeChange);
      context.remark(diff.length ? diff.join("\n") : "It has been synced already.");
    },

    /** The management cluster's RBAC, schemas and webhooks judge the first version's changes, and store nothing. */
    "capi-dry-run": (context) =>
      context.wait(FOR_THE_MANAGER, async () => {
        const { management, capi, basis } = kit;
        const [version = basis.to] = basis.route;
        const managed = await look(kit);
        const own = groupsOf(managed).filter((group) => !group.managed);
        const raised = await Promise.all(own.map((group) => raiseGroup(management, group, version, capi)));
        const changes = [...(await raiseTopology(management, managed, version, capi)), ...raised.flat()];
        const dryRun = { dryRun: "All" };
        for (const change of changes) if (!change.syncedBy) await make(kit, change, dryRun);
        await writeRecord(kit, groupsOf(managed).map(standingOf), dryRun);
      }),
  };
}
