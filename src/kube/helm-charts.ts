import { createHash } from "node:crypto";
import { parseDocument } from "yaml";
import { z } from "zod";
import type { KubeApi } from "./api.ts";
import { conditions, find, list, metadata } from "./calls.ts";
import { listCustom } from "./custom.ts";

/** The HelmCharts of RKE2's and k3s's helm-controller, which installs each through a Job of a fixed name. */
const GROUP = "/apis/helm.cattle.io/v1/namespaces/kube-system";

export interface HelmChart {
  name: string;
  /** Of its `chartContent`, or else its `chart`. */
  digest: string;
  deleting: boolean;
  /** Whether the controller has ever made a Job for it. There is none for a moment whenever that is replaced. */
  managed: boolean;
  job?: { name: string; uid: string; complete: boolean };
}

const chart = z
  .object({
    metadata,
    spec: z.object({ chart: z.string(), chartContent: z.string() }).partial().prefault({}),
    status: z.object({ jobName: z.string().optional() }).optional(),
  })
  .transform(({ metadata, spec, status }) => ({
    name: metadata.name,
    digest: createHash("sha256")
      .update(spec.chartContent ?? spec.chart ?? "")
      .digest("hex"),
    managed: !!status?.jobName,
    deleting: !!metadata.deletionTimestamp,
  }));

const job = z.object({ metadata, status: z.object({ conditions }).prefault({}) }).transform(({ metadata, status }) => ({
  name: metadata.name,
  uid: metadata.uid,
  complete: status.conditions.some(({ type, status }) => type === "Complete" && status === "True"),
}));

export async function listHelmCharts(api: KubeApi): Promise<HelmChart[]> {
  const charts = await listCustom(api, `${GROUP}/helmcharts`, chart);
  const jobs = charts.length ? await list(api, "/apis/batch/v1/namespaces/kube-system/jobs", job) : [];
  return charts.map((one) => ({ ...one, job: jobs.find(({ name }) => name === `helm-install-${one.name}`) }));
}

const mapping = z.record(z.string(), z.unknown());

const values = z.object({
  spec: z.object({ valuesContent: z.string().default(""), set: mapping.default({}) }).prefault({}),
});

const valueAt = (yaml: string | undefined, path: string): unknown =>
  path
    .split(".")
    .reduce<unknown>(
      (found, key) => mapping.safeParse(found).data?.[key],
      parseDocument(yaml ?? "", { uniqueKeys: false, logLevel: "silent" }).toJS(),
    );

/** One of the values that an installed chart is given, such as `defaultBackend.enabled`. The others may be secrets. */
export async function chartValue(api: KubeApi, name: string, path: string): Promise<unknown> {
  const [own, config] = await Promise.all([
    find(api, `${GROUP}/helmcharts/${name}`, values),
    find(api, `${GROUP}/helmchartconfigs/${name}`, values),
  ]);
  return (
    own && (own.spec.set[path] ?? valueAt(config?.spec.valuesContent, path) ?? valueAt(own.spec.valuesContent, path))
  );
}
