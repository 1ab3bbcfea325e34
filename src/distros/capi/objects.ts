import { z } from "zod";
import { versionIn } from "../../facts/version.ts";
import { metadata } from "../../kube/calls.ts";
import type { Json } from "../../planning/plan.ts";

/** Cluster API's objects, read alike from v1beta1 and v1beta2. */

export const CORE = "cluster.x-k8s.io";
export const DEFER = `topology.${CORE}/defer-upgrade`;
export const SKIP_PREFLIGHT = `machineset.${CORE}/skip-preflight-checks`;

export const version = z.string().transform((text) => versionIn(text) ?? text);

/** v1beta1 names an API version, and v1beta2 only its group. */
export const reference = z
  .object({ apiVersion: z.string(), apiGroup: z.string(), kind: z.string(), name: z.string() })
  .partial()
  .transform(({ apiVersion = "", apiGroup = apiVersion.replace(/\/.*/, ""), kind = "", name = "" }) => ({
    group: apiGroup,
    kind,
    name,
  }));

export type Reference = z.infer<typeof reference>;

const conditions = z
  .array(
    z.object({ type: z.string(), status: z.string(), reason: z.string().default(""), message: z.string().default("") }),
  )
  .default([]);

export const anyStatus = z.object({
  observedGeneration: z.number().default(0),
  conditions,
  v1beta2: z.object({ conditions }).prefault({}),
  failureMessage: z.string().optional(),
});

/** These tell of something when they are true, and all others when they are not. */
const ACTIVITIES = ["Paused", "Deleting", "RollingOut", "ScalingUp", "ScalingDown", "Remediating", "Updating"];

/** Cluster API says this of every machine that has no Node, whatever the reason, so only the Nodes can tell. */
const AWAITS_PROVIDER_ID = /Waiting for (?:a Node with|\w+ to report) spec\.providerID(?: \S+ to exist)?/g;

/** What an object's status has to complain of, a line each. */
export function troublesIn({ conditions, v1beta2, failureMessage }: z.infer<typeof anyStatus>): string[] {
  const telling = [...conditions, ...v1beta2.conditions].filter(
    ({ type, status }) => (status === "True") === ACTIVITIES.includes(type),
  );
  const lines = telling.map(({ type, status, reason, message }) => `${type}=${status} ${reason} ${message}`);
  return [...new Set([...(failureMessage ? [failureMessage] : []), ...lines])].map((line) =>
    line.replace(/\s+/g, " ").replace(AWAITS_PROVIDER_ID, "Waiting for its Node").trim(),
  );
}

export const head = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: metadata.extend({ managedFields: z.array(z.object({ manager: z.string().default("") })).default([]) }),
});

/** An object that a run may change. */
export interface Changeable {
  kind: string;
  name: string;
  uid: string;
  path: string;
  resourceVersion: string;
  annotations: Record<string, string>;
  paused: boolean;
  /** The tool that would put back what is in Git. */
  syncedBy?: string;
}

/** Argo CD's older mark is a label that Helm's charts use too, so its name among the field managers stands for that. */
function syncedBy({ labels, annotations, managedFields }: z.infer<typeof head>["metadata"]): string | undefined {
  const marks = Object.keys({ ...labels, ...annotations });
  if (marks.some((key) => /^(kustomize|helm)\.toolkit\.fluxcd\.io\/name$/.test(key))) return "Flux";
  const tracked = marks.some((key) => /^argocd\.argoproj\.io\/(tracking-id|instance)$/.test(key));
  return tracked || managedFields.some(({ manager }) => /^argocd-.*controller$/.test(manager)) ? "Argo CD" : undefined;
}

export const resourceOf = (kind: string): string => `${kind.toLowerCase()}s`;

export function changeable({ apiVersion, kind, metadata }: z.infer<typeof head>, paused = false): Changeable {
  const { name, namespace, uid, resourceVersion, annotations } = metadata;
  return {
    ...{ kind, name, uid, resourceVersion, annotations },
    path: `/apis/${apiVersion}/namespaces/${namespace}/${resourceOf(kind)}/${name}`,
    paused: paused || `${CORE}/paused` in annotations,
    syncedBy: syncedBy(metadata),
  };
}

const topology = z.object({
  version,
  workers: z
    .object({
      machineDeployments: z
        .array(
          z.object({
            name: z.string(),
            metadata: z.object({ annotations: z.record(z.string(), z.string()).default({}) }).prefault({}),
          }),
        )
        .default([]),
      machinePools: z.array(z.object({ name: z.string() })).default([]),
    })
    .prefault({}),
});

export const clusterSchema = head
  .extend({
    spec: z.object({
      paused: z.boolean().optional(),
      controlPlaneEndpoint: z.object({ host: z.string().optional() }).prefault({}),
      controlPlaneRef: reference.prefault({}),
      topology: z.json().optional(),
    }),
    status: anyStatus.prefault({}),
  })
  .transform((object) => {
    const { paused, controlPlaneEndpoint, controlPlaneRef } = object.spec;
    const written: Json | undefined = object.spec.topology;
    return {
      ...changeable(object, paused),
      endpoint: controlPlaneEndpoint.host,
      controlPlaneRef,
      /** With a ClusterClass. `written` is all of it, as a patch has to repeat a list to change one item. */
      topology: written === undefined ? undefined : { ...topology.parse(written), written },
      observed: object.status.observedGeneration >= object.metadata.generation,
      troubles: troublesIn(object.status),
    };
  });

export type ClusterObject = z.infer<typeof clusterSchema>;

export const machineSchema = z
  .object({
    metadata: metadata.extend({ creationTimestamp: z.string() }),
    spec: z.object({ version: version.default("v0.0.0"), infrastructureRef: reference }),
    status: anyStatus
      .extend({
        nodeRef: z.object({ name: z.string() }).optional(),
        addresses: z.array(z.object({ address: z.string() })).default([]),
      })
      .prefault({}),
  })
  .transform(({ metadata, spec, status }) => ({
    name: metadata.name,
    createdAt: Date.parse(metadata.creationTimestamp),
    controlPlane: `${CORE}/control-plane` in metadata.labels,
    deployment: metadata.labels[`${CORE}/deployment-name`],
    version: spec.version,
    infrastructure: spec.infrastructureRef,
    deleting: !!metadata.deletionTimestamp,
    node: status.nodeRef?.name,
    addresses: status.addresses.map(({ address }) => address),
    /** Only v1beta1 has a failure that is final. */
    failure: status.failureMessage,
    // With no Node yet, what is said of its Node is noise.
    troubles: troublesIn(status).filter((line) => status.nodeRef || !/^Node(Healthy|Ready)=/.test(line)),
  }));

export type Machine = z.infer<typeof machineSchema>;
