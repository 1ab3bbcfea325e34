import { z } from "zod";
import type { KubeApi } from "./api.ts";
import { find, metadata, send } from "./calls.ts";

export interface Lease {
  resourceVersion: string;
  holder?: string;
  /** On its holder's clock. */
  renewedAt: number;
}

const lease = z
  .object({ metadata, spec: z.object({ holderIdentity: z.string(), renewTime: z.string() }).partial() })
  .transform(
    ({ metadata, spec }): Lease => ({
      resourceVersion: metadata.resourceVersion,
      holder: spec.holderIdentity || undefined,
      renewedAt: spec.renewTime ? Date.parse(spec.renewTime) : 0,
    }),
  );

const leases = (namespace: string): string => `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;

export const findLease = (api: KubeApi, namespace: string, name: string): Promise<Lease | undefined> =>
  find(api, `${leases(namespace)}/${name}`, lease);

/** The cluster's own record of the run that holds it. It never expires: a failed run keeps its cluster. */
export const findLock = (api: KubeApi): Promise<Lease | undefined> => findLease(api, "kube-system", "upkeel");

/** Fails with a conflict unless the lock is still as it was read. */
export async function writeLock(api: KubeApi, read: Lease | undefined, holder: string | null): Promise<void> {
  const body = {
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: { name: "upkeel", resourceVersion: read?.resourceVersion },
    spec: { holderIdentity: holder },
  };
  const path = leases("kube-system");
  await send(api, read ? { method: "PATCH", path: `${path}/upkeel`, body } : { method: "POST", path, body });
}
