import { createHash } from "node:crypto";
import { cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { parse, parseAllDocuments } from "yaml";
import { log, read } from "./system.js";

const HELM = "helm.cattle.io";
const [LABEL, HASH] = [`helmcharts.${HELM}/chart`, `helmcharts.${HELM}/configHash`];
const BROKEN_CHART = "4.12.003";
// https://github.com/rancher/rke2/issues/7652
const RENDER_ERROR =
  'Error: UPGRADE FAILED: template: rke2-ingress-nginx/templates/_helpers.tpl:266:14: executing "system_default_registry" at <.Values.global.systemDefaultRegistry>: nil pointer evaluating interface {}.global';

const listOf = (apiVersion, kind, namespace = "kube-system") =>
  `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}/namespaces/${namespace}/${kind.toLowerCase()}s`;
const pathOf = ({ apiVersion, kind, metadata }) => `${listOf(apiVersion, kind, metadata.namespace)}/${metadata.name}`;
const unlessAbsent = (error) => (error.status === 404 ? undefined : Promise.reject(error));

const apply = (api, object, path = pathOf(object)) =>
  api(`${path}?fieldManager=deploy&force=true`, {
    method: "PATCH",
    type: "application/apply-patch+yaml",
    body: object,
  });
const remove = (api, path) => api(`${path}?propagationPolicy=Background`, { method: "DELETE" }).catch(unlessAbsent);

function define(api, kind) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: "v1", served: true, storage: true, schema }];
  const spec = { group: HELM, scope: "Namespaced", names: { kind, plural }, versions };
  const [apiVersion, name] = ["apiextensions.k8s.io/v1", `${plural}.${HELM}`];
  const definition = { apiVersion, kind: "CustomResourceDefinition", metadata: { name }, spec };
  return apply(api, definition, `/apis/${apiVersion}/customresourcedefinitions/${name}`);
}

/** A chart's one workload. Its pods only sleep. */
function workloadOf({ images }, name, version) {
  const labels = { "app.kubernetes.io/name": name };
  const container = { name, image: images.helm, command: ["busybox", "sleep", "inf"] };
  const spec = { containers: [container], terminationGracePeriodSeconds: 0 };
  const chart = { "helm.sh/chart": `${name}-${version}` };
  return {
    apiVersion: "apps/v1",
    kind: name === "traefik" ? "Deployment" : "DaemonSet",
    metadata: {
      name: name === "rke2-ingress-nginx" ? `${name}-controller` : name,
      labels: { ...labels, ...chart },
      annotations: { "meta.helm.sh/release-name": name },
    },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels: { ...labels, ...chart } }, spec } },
  };
}

async function recordRelease(api, name) {
  const secrets = listOf("v1", "Secret");
  const { items } = await api(`${secrets}?labelSelector=owner=helm,name=${name}`);
  const secret = (version, status) => ({
    apiVersion: "v1",
    kind: "Secret",
    type: "helm.sh/release.v1",
    metadata: {
      name: `sh.helm.release.v1.${name}.v${version}`,
      labels: { owner: "helm", name, status, version: `${version}` },
    },
  });
  if (items.length) await apply(api, secret(items.length, "superseded"));
  await apply(api, secret(items.length + 1, "deployed"));
}

/** A changed chart gets a new Job under the old name. This does what Helm would, and the Job's pod prints how it went. */
async function install(node, api, chart, config) {
  const { name } = chart.metadata;
  const values = [chart.spec.valuesContent ?? "", config?.spec.valuesContent ?? ""];
  const hash = `SHA256=${createHash("sha256")
    .update(chart.spec.chartContent + values)
    .digest("hex")
    .toUpperCase()}`;
  const [jobs, jobName] = [listOf("batch/v1", "Job"), `helm-install-${name}`];
  const job = await api(`${jobs}/${jobName}`).catch(unlessAbsent);
  if (job?.spec.template.metadata.annotations[HASH] === hash) return;
  // For a moment there is no Job.
  if (job) return remove(api, `${jobs}/${jobName}`);

  const { version } = JSON.parse(gunzipSync(Buffer.from(chart.spec.chartContent, "base64")));
  const fails = version === BROKEN_CHART && values.some((text) => parse(text)?.defaultBackend?.enabled);
  const outcome = fails ? RENDER_ERROR : `Release "${name}" has been upgraded.`;
  const script = `echo "+ helm upgrade $0 /tmp/$0.tgz"; echo "$1" >&2; exit ${Number(fails)}`;
  const containers = [{ name: "helm", image: node.images.helm, command: ["sh", "-c", script, name, outcome] }];
  const labels = { [LABEL]: name };
  const template = {
    metadata: { labels, annotations: { [HASH]: hash } },
    spec: { restartPolicy: "OnFailure", containers },
  };
  // Of several servers, only one can create it.
  await api(jobs, {
    method: "POST",
    body: { metadata: { name: jobName, labels }, spec: { backoffLimit: 1000, template } },
  });
  await api(pathOf(chart), { method: "PATCH", type: "application/merge-patch+json", body: { status: { jobName } } });
  if (fails) return;
  await apply(api, workloadOf(node, name, version));
  await recordRelease(api, name);
}

async function uninstall(node, api, chart) {
  const { name } = chart.metadata;
  const paths = [pathOf(chart), `${listOf("batch/v1", "Job")}/helm-install-${name}`, pathOf(workloadOf(node, name))];
  for (const path of paths) await remove(api, path);
}

function isDisabled({ settings }, name) {
  const chosen = settings["ingress-controller"].length ? settings["ingress-controller"] : ["ingress-nginx"];
  const ingress = /^rke2-(ingress-nginx|traefik)$/.exec(name)?.[1];
  return settings.disable.includes(name) || (ingress && !chosen.includes(ingress));
}

/** Applies each file in `server/manifests` when it has changed. Those that are disabled are deleted, from disk too. */
async function deploy(node, api, directory, applied) {
  for (const file of readdirSync(directory).filter((name) => name.endsWith(".yaml"))) {
    const [path, text] = [`${directory}/${file}`, read(`${directory}/${file}`)];
    if (applied.get(file) === text || existsSync(`${path}.skip`)) continue;
    const disabled = isDisabled(node, file.replace(".yaml", ""));
    for (const document of parseAllDocuments(text)) {
      await (disabled ? uninstall(node, api, document.toJS()) : apply(api, document.toJS()));
    }
    if (disabled) rmSync(path);
    applied.set(file, text);
  }
}

/** The deploy controller and the Helm controller. */
export async function runCharts(node, runtime, api) {
  const [directory, applied] = [`${node.data}/server/manifests`, new Map()];
  const list = async (kind) => (await api(listOf(`${HELM}/v1`, kind))).items;
  cpSync(`${runtime}/charts`, directory, { recursive: true });
  for (;;) {
    try {
      if (!applied.size) for (const kind of ["HelmChart", "HelmChartConfig"]) await define(api, kind);
      await deploy(node, api, directory, applied);
      const configs = new Map((await list("HelmChartConfig")).map((config) => [config.metadata.name, config]));
      for (const chart of await list("HelmChart")) await install(node, api, chart, configs.get(chart.metadata.name));
    } catch (error) {
      log("error", `error syncing charts: ${error.message}, requeuing`);
    }
    await delay(2000);
  }
}
