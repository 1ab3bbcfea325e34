import { readdir, readFile } from "node:fs/promises";
import { createServer } from "node:https";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { parse } from "yaml";
import { simulatedCapi } from "../../../src/demo/fleet/capi/capi.ts";
import { objectSchema, resourceOf } from "../../../src/demo/fleet/capi/objects.ts";
import { simulateCluster } from "../../../src/demo/fleet/fleet.ts";
import { send } from "../../../src/kube/calls.ts";
import { until } from "../harness/commands.ts";
import { workloadServer } from "./workload.ts";

const CORE = "cluster.x-k8s.io";
const FINALIZER = `machine.${CORE}`;
const STRICT = { fieldValidation: "Strict" };
/** The simulated machines boot and drain this many times faster than the clock. */
const PACE = 20;

const schemaless = (group, kind, name) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${resourceOf(kind)}.${group}.${CORE}` },
  spec: {
    ...{ group: `${group}.${CORE}`, scope: "Namespaced", names: { kind, plural: resourceOf(kind) } },
    versions: [{ name, schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } } }],
  },
});

const folder = join(import.meta.dirname, "crds");
const REAL = await Promise.all(
  (await readdir(folder))
    .filter((name) => name.endsWith(".gz"))
    .map(async (name) => parse(gunzipSync(await readFile(join(folder, name))).toString())),
);

/** There is no conversion webhook, so a server has one version, as an installation from before the next had. */
const crdsIn = (version) =>
  [
    ...REAL,
    schemaless("infrastructure", "SimulatedMachineTemplate", version),
    schemaless("bootstrap", "KubeadmConfigTemplate", version),
    schemaless("bootstrap", "RKE2ConfigTemplate", version),
  ].map(({ spec, ...crd }) => {
    const own = { ...spec.versions.find(({ name }) => name === version), served: true, storage: true };
    return { ...crd, spec: { ...spec, versions: [own] } };
  });

/** The Role in the docs, so that it is known to be enough. */
const ROLE = /apiVersion: rbac[^`]+/.exec(
  await readFile(join(import.meta.dirname, "../../../docs/capi.md"), "utf8"),
)[0];

const collectionOf = ({ apiVersion, kind }, namespace) =>
  `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ""}/${resourceOf(kind)}`;

/** A real API server with Cluster API's CRDs, kept in step with the stand-in's controllers and webhooks. */
export async function startManagement(servers, version) {
  const { api, kubeconfigs } = await servers.addApiServer(version);
  const create = (body, namespace?) =>
    send(api, { method: "POST", path: collectionOf(body, namespace), query: STRICT, body });
  const crds = crdsIn(version);
  const watched = crds.map(({ spec }) => `/apis/${spec.group}/${version}/${spec.names.plural}`);
  for (const crd of crds) await create(crd);
  for (const path of watched) await until(path, () => send(api, { method: "GET", path }));

  const clusters = new Map();
  const writes = [];

  const webhook = createServer(servers.tls, async (incoming, response) => {
    const { apiVersion, kind, request } = await json(incoming);
    const [before, after] = [request.oldObject, request.object].map((one) => objectSchema.parse(one));
    const message = clusters.get(request.namespace).capi.webhooks(before, after);
    const verdict = { uid: request.uid, allowed: !message, status: { message } };
    response.setHeader("content-type", "application/json").end(JSON.stringify({ apiVersion, kind, response: verdict }));
  });
  const clientConfig = { url: `https://127.0.0.1:${await servers.serve(webhook)}/`, caBundle: btoa(servers.tls.cert) };
  const resources = ["clusters", "kubeadmcontrolplanes"];
  const rules = [{ operations: ["UPDATE"], apiGroups: ["*"], apiVersions: ["*"], resources }];
  await create({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingWebhookConfiguration",
    metadata: { name: "stand-in" },
    webhooks: [{ name: "capi.example.com", clientConfig, rules, sideEffects: "None", admissionReviewVersions: ["v1"] }],
  });

  async function repeat({ verb, object, patch }) {
    const { name, namespace, labels, annotations } = object.metadata;
    const path = `${collectionOf(object, namespace)}/${name}`;
    const change = (body, below = "") => send(api, { method: "PATCH", path: path + below, query: STRICT, body });
    const finalizers = object.kind === "Machine" ? [FINALIZER] : undefined;
    if (verb === "create") return create({ ...object, metadata: { name, labels, annotations, finalizers } }, namespace);
    if (verb === "status") return change({ status: object.status }, "/status");
    if (verb === "patch" && !patch.metadata?.deletionTimestamp) return change(patch);
    if (verb === "delete" && finalizers) return change({ metadata: { finalizers: null } });
    return send(api, { method: "DELETE", path });
  }

  const seen = new Map();
  async function exchange() {
    for (const { sim } of clusters.values()) sim.state();
    while (writes.length) await repeat(writes.shift());
    const paths = watched.filter((path) => !/\/machines$|configtemplates$/.test(path));
    const lists = await Promise.all(paths.map((path) => send(api, { method: "GET", path })));
    // What the controllers have written meanwhile is newer than what was read.
    if (writes.length) return;
    for (const real of lists.flatMap(({ items }) => items)) {
      const { name, namespace, uid, resourceVersion } = real.metadata;
      if (seen.get(uid) === resourceVersion) continue;
      seen.set(uid, resourceVersion);
      const { objects } = clusters.get(namespace).capi;
      objects.put({ ...objectSchema.parse(real), status: objects.get(resourceOf(real.kind), name)?.status });
    }
    for (const { capi } of clusters.values()) capi.happen(() => {});
  }

  let stopped = false;
  const running = (async () => {
    while (!stopped) await exchange().then(() => delay(400));
  })();

  return {
    ...{ api, kubeconfigs },

    /** A simulated workload cluster, whose objects are in a namespace of its name. */
    async add(name, spec, cluster) {
      await create({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
      await create(parse(ROLE.replaceAll("prod", name)), name);
      const rights = { roleRef: { kind: "Role", name: "upkeel" }, subjects: [{ kind: "User", name: "upkeel" }] };
      await create({ ...parse(ROLE), kind: "RoleBinding", rules: undefined, ...rights }, name);

      const capi = simulatedCapi({ ...spec, name, namespace: name, apiVersion: version });
      const start = Date.now();
      const clock = { now: () => start + (Date.now() - start) * PACE, sleep: (ms) => delay(ms / PACE) };
      const sim = simulateCluster({ ...cluster, id: name, distribution: capi.distribution }, clock);
      const port = await servers.serve(workloadServer(servers.tls, sim));
      const data = { value: btoa(servers.kubeconfigOf(port, { token: "of-the-workload-cluster" })) };
      for (const object of capi.objects.list()) {
        writes.push({ verb: "create", object: object.kind === "Secret" ? { ...object, data } : object });
        if (object.status) writes.push({ verb: "status", object });
      }
      capi.objects.onWrite = (write) => writes.push(write);
      clusters.set(name, { capi, sim });
      return { capi, sim };
    },

    async settled() {
      while (writes.length) await Promise.race([running, delay(100)]);
    },

    async stop() {
      stopped = true;
      await running;
    },
  };
}
