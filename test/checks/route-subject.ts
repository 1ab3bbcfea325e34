import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { runChecks } from "../../src/checks/check.ts";
import { listWorkloads } from "../../src/kube/workloads.ts";
import { UpkeelError } from "../../src/runtime/errors.ts";
import { parse, withLines } from "../config/sample.ts";

const status = (code, message) => ({ status: code, body: { kind: "Status", status: "Failure", message, code } });

function page(items, { labelSelector = "", limit, continue: start = "0" }) {
  const wanted = labelSelector.match(/[^,]+/g)?.map((pair) => pair.split("=")) ?? [];
  const all = items.filter(({ metadata }) => wanted.every(([key, value]) => metadata.labels?.[key] === value));
  const end = Number(start) + Number(limit);
  return { metadata: end < all.length ? { continue: String(end) } : {}, items: all.slice(Number(start), end) };
}

/** An API server. A path has a body, a list of objects, or the status with which it is refused. */
export function server(version, paths = {}) {
  const requests = [];
  const answers = { "/version": { gitVersion: version }, ...paths };
  async function request({ path, query = {} }) {
    requests.push({ path, ...query });
    const answer = answers[path];
    if (answer === undefined) return status(404, "the server could not find the requested resource");
    if (typeof answer === "number") return status(answer, "forbidden");
    return { status: 200, body: Array.isArray(answer) ? page(answer, query) : answer };
  }
  return { request, requests };
}

export const silent = {
  request: () => Promise.reject(new UpkeelError("kube-unreachable", "The Kubernetes API gave no answer.")),
};

export const named = (namespace, name, more = {}) => ({ namespace, name, uid: name, resourceVersion: "7", ...more });

/** Workloads as upkeel reads them, from `[kind, name, image, replicas]`. */
export function workloads(...rows) {
  const ofKind = (wanted) =>
    rows
      .filter(([kind]) => kind === wanted)
      .map(([kind, name, image, replicas = 2]) => ({
        metadata: named("system", name),
        spec: { ...(kind !== "DaemonSet" && { replicas }), template: { spec: { containers: [{ name, image }] } } },
        status: kind === "DaemonSet" ? { desiredNumberScheduled: replicas } : { replicas },
      }));
  const kinds = ["Deployment", "StatefulSet", "DaemonSet"];
  const paths = kinds.map((kind) => [`/apis/apps/v1/${kind.toLowerCase()}s`, ofKind(kind)]);
  return listWorkloads(server("", Object.fromEntries(paths)));
}

export function dataFile(text) {
  const directory = mkdtempSync(join(tmpdir(), "upkeel-data-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, "ours.yaml"), text);
  return join(directory, "ours.yaml");
}

/** Runs a check on a cluster that goes from `from` through `hops`. Left out, `servers` is one that is still on `from`. */
export function inspect(check, { from, hops, to = hops.at(-1), paths, servers, data, ...cluster }) {
  const { nodes = [], workloads = [], distribution = "kubeadm" } = cluster;
  const api = cluster.api ?? server(from, paths);
  return runChecks([check], {
    config: parse(withLines(...(data ? [`dataFiles: ${dataFile(data)}`] : []))).clusters.prod,
    plan: { from, to, hops, cluster: { distribution }, controlPlanes: ["cp1"], workers: ["w1"] },
    facts: { nodes, workloads },
    api,
    apiServers: new Map(Object.entries(servers ?? { cp1: api })),
  });
}

export const verdicts = (findings) => findings.map(({ id, severity }) => `${severity} ${id}`);
