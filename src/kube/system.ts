import { z } from "zod";
import { versionIn } from "../facts/version.ts";
import type { KubeApi } from "./api.ts";
import { find, list, metadata, send } from "./calls.ts";

export async function serverVersion(api: KubeApi): Promise<string> {
  const { gitVersion } = z
    .object({ gitVersion: z.string() })
    .parse(await send(api, { method: "GET", path: "/version" }));
  return versionIn(gitVersion) ?? gitVersion;
}

/** Kubernetes has no cluster id. The UID of kube-system is the usual stand-in, and a restore keeps it. */
export async function clusterId(api: KubeApi): Promise<string> {
  const namespace = await send(api, { method: "GET", path: "/api/v1/namespaces/kube-system" });
  return z.object({ metadata }).parse(namespace).metadata.uid;
}

const configMap = z.object({ data: z.record(z.string(), z.string()).default({}) }).transform(({ data }) => data);

export const findSystemConfig = (api: KubeApi, name: string): Promise<Record<string, string> | undefined> =>
  find(api, `/api/v1/namespaces/kube-system/configmaps/${name}`, configMap);

const event = z.object({
  involvedObject: z.object({ kind: z.string(), name: z.string(), namespace: z.string() }).partial(),
  reason: z.string().default(""),
  message: z.string().default(""),
  lastTimestamp: z.string().nullish(),
  eventTime: z.string().nullish(),
});

export interface Warning {
  /** The name of the object that it is about. */
  about: string;
  text: string;
}

export async function warningsSince(api: KubeApi, since: number): Promise<Warning[]> {
  const events = await list(api, "/api/v1/events", event, { fieldSelector: "type=Warning" });
  return events
    .filter(({ lastTimestamp, eventTime }) => Date.parse(lastTimestamp ?? eventTime ?? "") >= since)
    .map(({ involvedObject: { kind, name = "" }, reason, message }) => ({
      about: name,
      text: `Warning ${reason} ${kind}/${name}: ${message}`,
    }));
}

const ingress = z.object({ ip: z.string(), hostname: z.string() }).partial();

const service = z
  .object({
    metadata,
    spec: z.object({
      clusterIP: z.string().optional(),
      externalIPs: z.array(z.string()).default([]),
      ports: z.array(z.object({ nodePort: z.number().optional() })).default([]),
      selector: z.record(z.string(), z.string()).optional(),
    }),
    status: z.object({ loadBalancer: z.object({ ingress: z.array(ingress).optional() }).optional() }).optional(),
  })
  .transform(({ metadata: { name, namespace }, spec, status }) => ({
    name,
    namespace,
    clusterIP: spec.clusterIP,
    selector: spec.selector,
    /** Where it is reached from outside the cluster. */
    outside: [
      ...spec.externalIPs,
      ...(status?.loadBalancer?.ingress ?? []).flatMap(({ ip, hostname }) => ip ?? hostname ?? []),
    ],
    nodePorts: spec.ports.flatMap(({ nodePort }) => nodePort ?? []),
  }));

export type Service = z.infer<typeof service>;

export const listServices = (api: KubeApi): Promise<Service[]> => list(api, "/api/v1/services", service);
