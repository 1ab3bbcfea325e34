import { stringify } from "yaml";
import { type Call, notFound, ok, one, type Route } from "../api-reads.ts";
import { metadataOf, renderPod } from "../render.ts";
import type { ChartObject } from "../store.ts";
import { jobNameOf } from "./charts.ts";
import type { RancherSpec } from "./installation.ts";

const HELM_LOG = `+ helm upgrade rke2-ingress-nginx /tmp/rke2-ingress-nginx.tgz
Error: UPGRADE FAILED: template: rke2-ingress-nginx/templates/_helpers.tpl:266:14: executing "system_default_registry" at <.Values.global.systemDefaultRegistry>: nil pointer evaluating interface {}.global
`;

const helm = (rest: string): RegExp => new RegExp(`^/apis/helm\\.cattle\\.io/v1/namespaces/kube-system/${rest}$`);

const chartsIn = ({ world }: Call): ChartObject[] => [...world.store.tables.helmcharts.values()];

const renderChart = (chart: ChartObject) => ({
  metadata: metadataOf(chart, { deletionTimestamp: chart.deleting ? new Date(0).toISOString() : undefined }),
  spec: { chartContent: chart.content },
});

function renderJob(chart: ChartObject): object[] {
  if (!chart.job) return [];
  const conditions = chart.job.complete ? [{ type: "Complete", status: "True" }] : [];
  return [{ metadata: metadataOf({ ...chart, name: jobNameOf(chart), uid: chart.job.uid }), status: { conditions } }];
}

export const rancherReads = (spec: RancherSpec): Route[] => [
  [helm("helmcharts"), (call) => ok({ items: chartsIn(call).map(renderChart) })],
  [
    helm("helmcharts/(.+)"),
    ({ world }, name) => one(world.store.tables.helmcharts.get(`kube-system/${name}`), name, renderChart),
  ],
  [
    helm("helmchartconfigs/(.+)"),
    (_, name) =>
      one(name === "rke2-ingress-nginx" ? spec.defaultBackend : undefined, name, (defaultBackend) => ({
        spec: { valuesContent: stringify({ defaultBackend }) },
      })),
  ],
  [/^\/apis\/batch\/v1\/namespaces\/kube-system\/jobs$/, (call) => ok({ items: chartsIn(call).flatMap(renderJob) })],
  [
    /^\/api\/v1\/namespaces\/([^/]+)\/pods\/([^/]+)(\/log)?$/,
    ({ world }, namespace, name, log) =>
      one(world.store.tables.pods.get(`${namespace}/${name}`), name, (pod) =>
        log ? (pod.owner === "Job" && pod.restarts ? HELM_LOG : "") : renderPod(pod),
      ),
  ],
  [/^\/apis\/upgrade\.cattle\.io\/v1/, ({ path }) => (spec.plans ? ok({ items: spec.plans }) : notFound(path))],
  [/\/configmaps\/kubeadm-config$/, ({ path }) => notFound(path)],
];
