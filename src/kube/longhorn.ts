import { z } from "zod";
import type { Replica, Storage, Trouble } from "../facts/storage.ts";
import type { KubeApi } from "./api.ts";
import { find, metadata } from "./calls.ts";
import { listCustom } from "./custom.ts";

const LONGHORN = "/apis/longhorn.io/v1beta2";
const text = z.string().default("");

const replica = z
  .object({
    spec: z.object({ volumeName: text, nodeID: text, healthyAt: text, failedAt: text, desireState: text }),
    status: z.object({ currentState: text }).optional(),
  })
  .transform(
    ({ spec, status }): Replica => ({
      volume: spec.volumeName,
      node: spec.nodeID,
      healthy: !!spec.healthyAt && !spec.failedAt,
      unused: !spec.healthyAt && !spec.failedAt,
      stopped: spec.desireState === "stopped" && status?.currentState === "stopped",
    }),
  );

export const listReplicas = (api: KubeApi): Promise<Replica[]> => listCustom(api, `${LONGHORN}/replicas`, replica);

export async function findDrainPolicy(api: KubeApi, namespace: string): Promise<string> {
  const setting = async (name: string): Promise<string | undefined> =>
    (await find(api, `${LONGHORN}/namespaces/${namespace}/settings/${name}`, z.object({ value: text })))?.value;
  const policy = await setting("node-drain-policy");
  if (policy) return policy;
  // What older releases have in its place.
  const allowed = (await setting("allow-node-drain-with-last-healthy-replica")) === "true";
  return allowed ? "always-allow" : "block-if-contains-last-replica";
}

const volume = z.object({
  metadata: metadata.pick({ name: true }),
  spec: z.object({ numberOfReplicas: z.number().default(1) }),
  status: z
    .object({ robustness: text, kubernetesStatus: z.object({ namespace: text, pvcName: text }).optional() })
    .optional(),
});

export async function readLonghorn(api: KubeApi): Promise<Storage> {
  const volumes = await listCustom(api, `${LONGHORN}/volumes`, volume);
  // A detached volume's robustness is `unknown`, and it rebuilds nothing that could be waited for.
  const ailing = volumes.filter(({ status }) => status?.robustness === "degraded" || status?.robustness === "faulted");
  const copies = new Map<string, number>();
  for (const one of ailing.length ? await listReplicas(api) : []) {
    if (one.healthy) copies.set(one.volume, (copies.get(one.volume) ?? 0) + 1);
  }
  const troubles = ailing.map(({ metadata: { name }, spec: { numberOfReplicas }, status }): Trouble => {
    const [key, claim, healthy] = [`Longhorn volume ${name}`, status?.kubernetesStatus, copies.get(name) ?? 0];
    const use = claim?.pvcName ? ` of ${claim.namespace}/${claim.pvcName}` : "";
    return {
      key,
      text: `${key}${use} is ${status?.robustness} (${healthy} of ${numberOfReplicas} replicas)`,
      level: Math.max(1, numberOfReplicas - healthy),
    };
  });
  return { operators: volumes.length ? ["Longhorn"] : [], troubles, reports: [] };
}
