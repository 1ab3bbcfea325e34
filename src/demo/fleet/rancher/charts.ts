import { createHash } from "node:crypto";
import { SECOND } from "../../../runtime/clock.ts";
import { log } from "../kubelet.ts";
import { isControlPlane, type Machine } from "../machine.ts";
import { addWorkload } from "../populate.ts";
import { type ChartObject, fresh, put, remove, type Store, update } from "../store.ts";
import type { World } from "../world.ts";
import { crashLoop } from "./crashes.ts";
import type { Installation } from "./installation.ts";
import { chartVersionOf } from "./releases.ts";

const NGINX = "rke2-ingress-nginx";
const IMAGES: Record<string, string> = { [NGINX]: "nginx-ingress-controller", "rke2-canal": "hardened-calico" };
const STOCK_BACKEND = "rancher/nginx-ingress-controller-defaultbackend:1.5-rancher1";

/** Longer than a server's gate, so the old Job is still there, and Complete, when the charts are first looked at. */
const REPLACED_AFTER = 45 * SECOND;
const HELM_TAKES = 5 * SECOND;

export const digestOfChart = (content: string): string => createHash("sha256").update(content).digest("hex");

export const jobNameOf = ({ name }: ChartObject): string => `helm-install-${name}`;

/** The charts that a server's last start chose. RKE2's name the release, so they change with each. */
export function manifestsOn(installation: Installation, machine: Machine): Map<string, string> {
  const { cni = "canal", "ingress-controller": ingress = "ingress-nginx" } = installation.of(machine).active;
  const version = machine.files.kubelet;
  if (installation.spec.flavour === "k3s") return new Map([["traefik", chartVersionOf("traefik", version)]]);
  const names = `${cni},${ingress}`.split(",").flatMap((name) => (name === "none" ? [] : `rke2-${name}`));
  return new Map(names.map((name) => [name, `${chartVersionOf(name, version)} ${version}`]));
}

/** A server applies its manifests once per start. A chart that only some servers want is never done being deleted. */
function deploy(world: World, installation: Installation, servers: readonly Machine[]): void {
  const { store, time } = world;
  for (const machine of servers) {
    const node = installation.of(machine);
    if (node.deployed || !machine.staticPods.has("kube-apiserver")) continue;
    node.deployed = true;
    for (const [name, content] of manifestsOn(installation, machine)) {
      const chart = store.tables.helmcharts.get(`kube-system/${name}`);
      if (!chart) put(store.tables.helmcharts, { ...fresh(store, "kube-system", name), content, changedAt: 0 });
      else if (chart.content !== content) update(store, chart, { content, changedAt: time.now });
    }
    for (const chart of store.tables.helmcharts.values()) {
      const unwilling = servers.filter((one) => !manifestsOn(installation, one).has(chart.name));
      update(store, chart, { deleting: unwilling.length > 0 });
      if (unwilling.length === servers.length) remove(store, store.tables.helmcharts, chart);
      else if (unwilling.length) {
        const waiting = `waiting for delete of helm chart for kube-system/${chart.name} by helm-delete-${chart.name}`;
        log(world, machine, "rke2[812]", `level=error msg="error syncing: ${waiting}, requeuing"`);
      }
    }
  }
}

function release(store: Store, { spec: { defaultBackend } }: Installation, name: string, version: string): void {
  const common = { namespace: "kube-system", annotations: { "meta.helm.sh/release-name": name } };
  const [kind, image] = [
    name === "traefik" ? "Deployment" : "DaemonSet",
    `rancher/${IMAGES[name] ?? name}:${version}`,
  ] as const;
  addWorkload(store, { ...common, kind, name: name === NGINX ? `${name}-controller` : name, image });
  if (name !== NGINX || !defaultBackend?.enabled) return;
  const own =
    defaultBackend.image?.repository ?? (version === "4.12.005" ? STOCK_BACKEND : "rancher/defaultbackend:1.4");
  addWorkload(store, { ...common, kind: "Deployment", name: `${name}-defaultbackend`, image: own });
}

/** The Helm controller, and the Job's pod: https://github.com/rancher/rke2/issues/7652 */
function runJob(world: World, installation: Installation, chart: ChartObject): void {
  const { store, time, machines } = world;
  const { name, content, job } = chart;
  const { defaultBackend } = installation.spec;
  const values = JSON.stringify((name === NGINX && defaultBackend) || {});
  const pod = [...store.tables.pods.values()].find(({ app }) => app === jobNameOf(chart));
  if (job?.content !== content || job.values !== values) {
    if (!time.reached(chart.changedAt + REPLACED_AFTER)) return;
    if (pod) remove(store, store.tables.pods, pod);
    update(store, chart, { job: { uid: fresh(store, "", "").uid, content, values, complete: false } });
    return;
  }
  if (job.complete) return;
  if (!pod) {
    const identity = fresh(store, "kube-system", `${jobNameOf(chart)}-${store.revision.toString(36)}`);
    const template = { app: jobNameOf(chart), labels: {}, image: "rancher/klipper-helm", emptyDir: true };
    put(store.tables.pods, { ...identity, ...template, owner: "Job", ready: false });
    return;
  }
  const since = pod.terminating ? undefined : machines.get(pod.node ?? "")?.containers.get(pod.uid)?.readyAt;
  const [version = ""] = content.split(" ");
  if (since === undefined) return;
  if (version === "4.12.003" && defaultBackend?.enabled) crashLoop(world, pod, since, HELM_TAKES);
  else if (time.reached(since + HELM_TAKES)) {
    release(store, installation, name, version);
    remove(store, store.tables.pods, pod);
    update(store, chart, { job: { ...job, complete: true } });
  }
}

export function manageCharts(world: World, installation: Installation): void {
  const { store, machines } = world;
  deploy(world, installation, [...machines.values()].filter(isControlPlane));
  for (const chart of store.tables.helmcharts.values()) if (!chart.deleting) runJob(world, installation, chart);
  for (const pod of store.tables.pods.values()) {
    if (pod.image === STOCK_BACKEND)
      update(store, pod, {
        waiting: `ErrImagePull: failed to pull and unpack image "docker.io/${pod.image}": not found`,
      });
  }
}
