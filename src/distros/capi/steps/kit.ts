import { z } from "zod";
import type { CapiConfig } from "../../../config/capi.ts";
import type { StepContext } from "../../../engine/handler.ts";
import { PATIENCE } from "../../../engine/step.ts";
import type { ApiRequest } from "../../../kube/api.ts";
import { refusal } from "../../../kube/calls.ts";
import { SECOND } from "../../../runtime/clock.ts";
import { UpkeelError } from "../../../runtime/errors.ts";
import { guardedApi, type Site } from "../../../steps/site.ts";
import type { Basis } from "../basis.ts";
import { type Group, nameOf } from "../groups.ts";
import { groupsOf, type Managed, type Management } from "../management.ts";

/** What the handlers of one plan share. `site.api` is the workload cluster's. */
export interface Kit {
  site: Site;
  basis: Basis;
  capi: CapiConfig;
  management: Management;
}

export const FOR_THE_MANAGER = { what: "the management cluster", timeoutMs: PATIENCE, everyMs: 2 * SECOND };

/** A config that now points at another Cluster must not have this run's changes made there. */
export function requireSame(managed: Managed, { uid, cluster }: Basis): Managed {
  if (managed.cluster.uid === uid) return managed;
  throw new UpkeelError(
    "another-cluster",
    `The Cluster of ${cluster.name} is not the one that this run was made for.`,
    {
      fix: "Correct its `kubeconfig` and `capi`, or abandon the run. After `clusterctl move`, abandon it and ask again.",
    },
  );
}

export const look = async ({ management, basis }: Kit): Promise<Managed> => requireSame(await management.read(), basis);

/** Undefined for a MachineDeployment that has been deleted since. */
export function groupOf(managed: Managed, { step }: StepContext): Group | undefined {
  const wanted = nameOf(z.object({ kind: z.string(), name: z.string() }).parse(step.params));
  return groupsOf(managed).find((group) => nameOf(group) === wanted);
}

/** A write to the management cluster. Its RBAC and its webhooks do not change their minds by being asked again. */
export async function write({ site, management }: Kit, request: ApiRequest, tolerated?: number): Promise<void> {
  const response = await guardedApi(management.api, site.guard).request(request);
  if (response.status < 300 || response.status === tolerated) return;
  const error = refusal(request, response);
  if (![400, 403, 422].includes(response.status)) throw error;
  throw new UpkeelError("capi-refused", error.message, {
    fix: "Mend what the management cluster objects to, and retry. docs/capi.md lists the rights that upkeel needs.",
  });
}
