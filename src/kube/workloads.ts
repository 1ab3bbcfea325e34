import { z } from "zod";
import type { Budget } from "../facts/budget.ts";
import type { Workload } from "../facts/workload.ts";
import type { KubeApi } from "./api.ts";
import { find, list, metadata } from "./calls.ts";
import { labelSelector } from "./selectors.ts";

const KINDS = ["Deployment", "StatefulSet", "DaemonSet"] as const;
type Kind = (typeof KINDS)[number];

const count = z.number().default(0);

const object = z.object({
  metadata,
  spec: z.object({
    replicas: z.number().optional(),
    template: z.object({ spec: z.object({ containers: z.array(z.object({ image: z.string().default("") })) }) }),
  }),
  status: z.object({
    observedGeneration: count,
    replicas: count,
    readyReplicas: count,
    updatedReplicas: count,
    desiredNumberScheduled: count,
    numberReady: count,
    updatedNumberScheduled: count,
  }),
});

function toWorkload(kind: Kind, { metadata, spec, status }: z.infer<typeof object>): Workload {
  const daemon = kind === "DaemonSet";
  const desired = daemon ? status.desiredNumberScheduled : (spec.replicas ?? 1);
  const updated = daemon ? status.updatedNumberScheduled : status.updatedReplicas;
  const byArgo =
    "argocd.argoproj.io/tracking-id" in metadata.annotations || "argocd.argoproj.io/instance" in metadata.labels;
  const byFlux = "kustomize.toolkit.fluxcd.io/name" in metadata.labels;
  return {
    key: `${kind} ${metadata.namespace}/${metadata.name}`,
    namespace: metadata.namespace,
    name: metadata.name,
    desired,
    ready: daemon ? status.numberReady : status.readyReplicas,
    rolledOut: status.observedGeneration >= metadata.generation && updated >= Math.max(desired, status.replicas),
    image: spec.template.spec.containers[0]?.image ?? "",
    managedBy: metadata.labels["app.kubernetes.io/managed-by"] ?? (byArgo ? "Argo CD" : byFlux ? "Flux" : undefined),
    annotations: metadata.annotations,
  };
}

export const workloadPath = (kind: Kind, namespace: string, name: string): string =>
  `/apis/apps/v1/namespaces/${namespace}/${kind.toLowerCase()}s/${name}`;

export async function listWorkloads(api: KubeApi): Promise<Workload[]> {
  const lists = KINDS.map(async (kind) =>
    (await list(api, `/apis/apps/v1/${kind.toLowerCase()}s`, object)).map((found) => toWorkload(kind, found)),
  );
  return (await Promise.all(lists)).flat();
}

export async function findWorkload(
  api: KubeApi,
  kind: Kind,
  namespace: string,
  name: string,
): Promise<(Workload & { resourceVersion: string }) | undefined> {
  const found = await find(api, workloadPath(kind, namespace, name), object);
  return found && { ...toWorkload(kind, found), resourceVersion: found.metadata.resourceVersion };
}

const share = z.union([z.number(), z.string()]).optional();

const budget = z
  .object({
    metadata,
    spec: z.object({
      selector: labelSelector.nullish(),
      minAvailable: share,
      maxUnavailable: share,
      unhealthyPodEvictionPolicy: z.string().optional(),
    }),
    status: z.object({
      observedGeneration: count,
      disruptionsAllowed: count,
      expectedPods: count,
      currentHealthy: count,
      desiredHealthy: count,
      conditions: z.array(z.object({ reason: z.string(), message: z.string() }).partial()).nullish(),
    }),
  })
  .transform(
    ({ metadata, spec, status }): Budget => ({
      namespace: metadata.namespace,
      name: metadata.name,
      selector: spec.selector ?? undefined,
      owner: metadata.ownerReferences[0]?.kind,
      minAvailable: spec.minAvailable,
      maxUnavailable: spec.maxUnavailable,
      releasesUnready: spec.unhealthyPodEvictionPolicy === "AlwaysAllow",
      stale: status.observedGeneration < metadata.generation,
      failure: status.conditions?.find(({ reason }) => reason === "SyncFailed")?.message,
      allowed: status.disruptionsAllowed,
      expected: status.expectedPods,
      healthy: status.currentHealthy,
      needed: status.desiredHealthy,
    }),
  );

export const listBudgets = (api: KubeApi): Promise<Budget[]> =>
  list(api, "/apis/policy/v1/poddisruptionbudgets", budget);
