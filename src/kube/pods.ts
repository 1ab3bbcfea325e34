import { z } from "zod";
import { CORDON_TAINT, type Needs, tolerates } from "../facts/needs.ts";
import type { Pod } from "../facts/pod.ts";
import type { ApiRequest, KubeApi } from "./api.ts";
import { conditions, list, metadata, refusal, refusalText } from "./calls.ts";
import { needsOf, schedulingSpec } from "./needs.ts";

const containers = z
  .array(
    z.object({
      restartCount: z.number(),
      state: z
        .object({ waiting: z.object({ reason: z.string(), message: z.string() }).partial().optional() })
        .optional(),
      lastState: z.object({ terminated: z.object({ finishedAt: z.string().nullish() }).optional() }).optional(),
    }),
  )
  .default([]);

function ownerOf({ ownerReferences, labels, annotations }: z.infer<typeof metadata>): Pod["owner"] {
  if ("kubernetes.io/config.mirror" in annotations) return { kind: "Node", name: "" };
  const owner = ownerReferences.find(({ controller }) => controller);
  const suffix = `-${labels["pod-template-hash"]}`;
  if (owner?.kind === "ReplicaSet" && owner.name.endsWith(suffix)) {
    return { kind: "Deployment", name: owner.name.slice(0, -suffix.length) };
  }
  return owner && { kind: owner.kind, name: owner.name };
}

const claim = z.object({ claimName: z.string().optional() });

const pod = z
  .object({
    metadata,
    spec: schedulingSpec.extend({
      nodeName: z.string().optional(),
      volumes: z
        .array(z.object({ emptyDir: z.unknown(), persistentVolumeClaim: claim, hostPath: z.unknown() }).partial())
        .default([]),
    }),
    status: z.object({
      phase: z.string(),
      podIP: z.string().optional(),
      conditions,
      containerStatuses: containers,
      initContainerStatuses: containers,
    }),
  })
  .transform(({ metadata, spec, status }): Pod => {
    const all = [...status.initContainerStatuses, ...status.containerStatuses];
    const waiting = all.find(({ state }) => state?.waiting)?.state?.waiting;
    const ends = all.flatMap(({ lastState }) => lastState?.terminated?.finishedAt ?? []).map(Date.parse);
    const needs = needsOf(spec, metadata.namespace);
    return {
      namespace: metadata.namespace,
      name: metadata.name,
      uid: metadata.uid,
      node: spec.nodeName,
      ip: status.podIP,
      labels: metadata.labels,
      owner: ownerOf(metadata),
      ready: status.conditions.some(({ type, status }) => type === "Ready" && status === "True"),
      pending: status.phase === "Pending",
      finished: status.phase === "Succeeded" || status.phase === "Failed",
      terminating: !!metadata.deletionTimestamp,
      toleratesCordon: tolerates(needs.tolerations, CORDON_TAINT),
      emptyDir: spec.volumes.some(({ emptyDir }) => emptyDir),
      persistent: spec.volumes.some(({ persistentVolumeClaim, hostPath }) => persistentVolumeClaim ?? hostPath),
      claims: spec.volumes.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []),
      needs,
      restarts: all.reduce((sum, { restartCount }) => sum + restartCount, 0),
      restartedAt: ends.length ? Math.max(...ends) : undefined,
      trouble: waiting
        ? [waiting.reason, waiting.message].filter(Boolean).join(": ")
        : status.conditions.find(({ type, status }) => type === "PodScheduled" && status === "False")?.message,
    };
  });

export function listPods(api: KubeApi, onNode?: string): Promise<Pod[]> {
  const known = new Map<string, Needs>();
  function sharingNeeds(item: unknown): Pod {
    const one = pod.parse(item);
    const key = JSON.stringify(one.needs);
    one.needs = known.get(key) ?? one.needs;
    known.set(key, one.needs);
    return one;
  }
  return list(api, "/api/v1/pods", { parse: sharingNeeds }, onNode ? { fieldSelector: `spec.nodeName=${onNode}` } : {});
}

/** Asks for this very pod to be evicted, never a later one of its name. Resolves with the reason if that is refused for now. */
export async function evict(api: KubeApi, { namespace, name, uid }: Pod): Promise<string | undefined> {
  const request: ApiRequest = {
    method: "POST",
    path: `/api/v1/namespaces/${namespace}/pods/${name}/eviction`,
    body: {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { namespace, name },
      deleteOptions: { preconditions: { uid } },
    },
  };
  const response = await api.request(request);
  if (response.status < 300 || response.status === 404) return undefined;
  // 403 is a namespace that is being deleted, or a webhook. 500 includes a pod under two budgets.
  if ([403, 409, 429, 500].includes(response.status)) return refusalText(response);
  throw refusal(request, response);
}
