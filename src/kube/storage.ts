import { z } from "zod";
import type { Storage, Trouble } from "../facts/storage.ts";
import type { KubeApi } from "./api.ts";
import { metadata } from "./calls.ts";
import { listCustom } from "./custom.ts";
import { readLonghorn } from "./longhorn.ts";

const text = z.string().default("");

const cephCluster = z.object({
  metadata,
  spec: z.object({ external: z.object({ enable: z.boolean().optional() }).nullish() }),
  status: z
    .object({
      ceph: z
        .object({
          health: text,
          lastChecked: text,
          details: z.record(z.string(), z.object({ message: text, severity: text })).default({}),
        })
        .optional(),
    })
    .optional(),
});

/** Warnings that say nothing of redundancy, and last for days or until a person clears them. */
const LINGERING = /^(RECENT_(MGR_MODULE_)?CRASH|PG_NOT_(DEEP_)?SCRUBBED|POOL_APP_NOT_ENABLED)$/;

/** Ceph counts what is affected only in its message: `3 osds down`, `1/3 mons down`, `…, 5 pgs degraded`. */
const AFFECTED = /\b(\d+)(?:\/\d+)? (?:osd|mon|host|pg)s?\b/g;

function cephLevel(check: string, message: string): number {
  return LINGERING.test(check) ? 0 : Math.max(1, ...[...message.matchAll(AFFECTED)].map(([, count]) => Number(count)));
}

async function readRook(api: KubeApi): Promise<Storage> {
  const clusters = (await listCustom(api, "/apis/ceph.rook.io/v1/cephclusters", cephCluster))
    .filter(({ spec }) => !spec.external?.enable)
    .map(({ metadata, status }) => ({ name: `Ceph ${metadata.namespace}/${metadata.name}`, ceph: status?.ceph }));
  const troubles = clusters.flatMap(({ name, ceph }): Trouble[] => {
    if (ceph?.health === "HEALTH_OK") return [];
    const checks = Object.entries(ceph?.details ?? {});
    if (!checks.length) return [{ key: name, text: `${name} reports ${ceph?.health || "no health"}`, level: 1 }];
    return checks.map(([check, { message, severity }]) => ({
      key: `${name} ${check} ${severity}`,
      text: `${name} has ${check} (${message})`,
      level: cephLevel(check, message),
    }));
  });
  const reports = clusters.map(({ name, ceph }) => ({ name, at: Date.parse(ceph?.lastChecked ?? "") || 0 }));
  return { operators: clusters.length ? ["Rook"] : [], troubles, reports };
}

const postgresCluster = z
  .object({
    metadata,
    spec: z.object({ instances: z.number().default(1) }),
    status: z.object({ readyInstances: z.number().default(0), currentPrimary: text, targetPrimary: text }).optional(),
  })
  .transform(({ metadata: { namespace, name, annotations }, spec: { instances }, status }) => ({
    name: `${namespace}/${name}`,
    instances,
    ready: status?.readyInstances ?? 0,
    switching: !!status?.currentPrimary && status.currentPrimary !== status.targetPrimary,
    hibernated: annotations["cnpg.io/hibernation"] === "on",
  }));

export type PostgresCluster = z.infer<typeof postgresCluster>;

export const listPostgresClusters = (api: KubeApi): Promise<PostgresCluster[]> =>
  listCustom(api, "/apis/postgresql.cnpg.io/v1/clusters", postgresCluster);

async function readPostgres(api: KubeApi): Promise<Storage> {
  const clusters = (await listPostgresClusters(api)).filter(({ hibernated }) => !hibernated);
  const troubles = clusters.flatMap(({ name, instances, ready, switching }): Trouble[] => {
    const key = `CloudNativePG cluster ${name}`;
    const short = { key, text: `${key} has ${ready} of ${instances} instances ready`, level: instances - ready };
    const switchover = { key: `${key} switchover`, text: `${key} is changing its primary`, level: 1 };
    return [...(ready < instances ? [short] : []), ...(switching ? [switchover] : [])];
  });
  return { operators: clusters.length ? ["CloudNativePG"] : [], troubles, reports: [] };
}

export async function readStorage(api: KubeApi): Promise<Storage> {
  const all = await Promise.all([readRook(api), readLonghorn(api), readPostgres(api)]);
  return {
    operators: all.flatMap(({ operators }) => operators),
    troubles: all.flatMap(({ troubles }) => troubles),
    reports: all.flatMap(({ reports }) => reports),
  };
}

/** The names of the operators that have data in this cluster. */
export const statefulOperators = async (api: KubeApi): Promise<string[]> => (await readStorage(api)).operators;
