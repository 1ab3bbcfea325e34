import { z } from "zod";
import type { NodeFacts } from "../facts/node.ts";
import { WAITING } from "../facts/node.ts";
import { versionIn } from "../facts/version.ts";
import type { KubeApi } from "./api.ts";
import { conditions, find, list, metadata, send } from "./calls.ts";
import { amounts } from "./quantity.ts";

const node = z
  .object({
    metadata,
    spec: z.object({
      providerID: z.string().optional(),
      unschedulable: z.boolean().default(false),
      taints: z.array(z.looseObject({ key: z.string(), value: z.string().optional(), effect: z.string() })).default([]),
    }),
    status: z.object({
      conditions,
      allocatable: amounts.optional(),
      addresses: z.array(z.object({ type: z.string(), address: z.string() })).default([]),
      nodeInfo: z.object({
        kubeletVersion: z.string(),
        operatingSystem: z.string(),
        architecture: z.string(),
        machineID: z.string(),
      }),
    }),
  })
  .transform(({ metadata, spec, status }): NodeFacts => {
    const addressOf = (wanted: string) => status.addresses.find(({ type }) => type === wanted)?.address;
    const taints = spec.taints
      .filter(({ effect }) => effect !== "PreferNoSchedule")
      .map(({ key, value = "", effect }) => ({ key, value, effect }));
    // Only RKE2 and k3s, whose versions have a `+`, give the role `etcd` a meaning.
    const roles = ["control-plane", "master", ...(status.nodeInfo.kubeletVersion.includes("+") ? ["etcd"] : [])];
    return {
      name: metadata.name,
      resourceVersion: metadata.resourceVersion,
      controlPlane: roles.some((role) => `node-role.kubernetes.io/${role}` in metadata.labels),
      // A node that has registered and not yet reported has no version.
      version: versionIn(status.nodeInfo.kubeletVersion) ?? "v0.0.0",
      ready: status.conditions.some(({ type, status }) => type === "Ready" && status === "True"),
      troubles: status.conditions
        .filter(({ type, status }) =>
          type === "Ready" ? status !== "True" : status === "True" && /Pressure$/.test(type),
        )
        .map(({ type, status, message }) => `${type}=${status} (${message})`),
      cordoned: spec.unschedulable,
      tainted: taints.some(({ key }) => !key.startsWith("node.kubernetes.io/")),
      taints,
      steered: spec.taints.some(({ key }) => key === WAITING),
      otherTaints: spec.taints.filter(({ key }) => key !== WAITING),
      allocatable: status.allocatable,
      labels: metadata.labels,
      address: addressOf("InternalIP") ?? addressOf("ExternalIP") ?? metadata.name,
      os: status.nodeInfo.operatingSystem,
      arch: status.nodeInfo.architecture,
      providerId: spec.providerID || undefined,
      machineId: status.nodeInfo.machineID,
      annotations: metadata.annotations,
    };
  });

export const listNodes = (api: KubeApi): Promise<NodeFacts[]> => list(api, "/api/v1/nodes", node);

export const findNode = (api: KubeApi, name: string): Promise<NodeFacts | undefined> =>
  find(api, `/api/v1/nodes/${name}`, node);

/** Fails with a conflict if the node changed since it was read. A null annotation is removed, and so is `WAITING`. */
export async function markNode(
  api: KubeApi,
  { name, resourceVersion, steered, otherTaints }: NodeFacts,
  annotations: Record<string, string | null>,
  unschedulable: boolean,
): Promise<void> {
  const body = {
    metadata: { resourceVersion, annotations },
    spec: { unschedulable, ...(steered && { taints: otherTaints }) },
  };
  await send(api, { method: "PATCH", path: `/api/v1/nodes/${name}`, body });
}

/** Puts `WAITING` on or takes it off. Fails with a conflict if the node changed since it was read. */
export async function steerFrom(
  api: KubeApi,
  { name, resourceVersion, otherTaints }: NodeFacts,
  away: boolean,
): Promise<void> {
  const taints = away ? [...otherTaints, { key: WAITING, effect: "PreferNoSchedule" }] : otherTaints;
  await send(api, {
    method: "PATCH",
    path: `/api/v1/nodes/${name}`,
    body: { metadata: { resourceVersion }, spec: { taints } },
  });
}
