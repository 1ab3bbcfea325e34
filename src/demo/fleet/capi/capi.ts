import type { KubeApi } from "../../../kube/api.ts";
import { simulatedApi } from "../api.ts";
import { notFound, ok, type Route } from "../api-reads.ts";
import type { Distribution } from "../distribution.ts";
import type { Line } from "../line.ts";
import { populate } from "../populate.ts";
import { renderNode } from "../render.ts";
import type { World } from "../world.ts";
import { answer } from "./api.ts";
import { addressesBehind, type Conditions } from "./cloud.ts";
import { Controllers } from "./controllers.ts";
import { type CapiSpec, CORE, manifestsOf, type Shape } from "./manifests.ts";
import { type ApiObject, Objects } from "./objects.ts";
import { specsOf } from "./specs.ts";
import { denial } from "./topology.ts";

export const KUBECONFIG = "client-key-data: the-workload-cluster's-own";

/** A workload cluster and its management cluster. The cluster's `nodes` give only the numbers: Machines name them. */
export function simulatedCapi(spec: CapiSpec) {
  const shape: Shape = { name: "prod", namespace: "default", deployments: {}, ...spec };
  let made: World | undefined;
  const objects = new Objects(shape.namespace, () => made?.time.now ?? 0);
  const controllers = new Controllers(objects, shape);
  const webhooks = (before: ApiObject, after: ApiObject) =>
    denial(objects, shape, controllers.instances, before, after);
  const secrets = new Set(spec.kind === "RKE2ControlPlane" ? ["rke2-serving"] : []);
  const names = new Map<string, string[]>();

  const nodes: Route[1] = ({ world }) => {
    const items = [...world.store.tables.minions.values()].map(renderNode).map(({ metadata, spec, status }) => {
      const { name } = metadata;
      const lacksId = controllers.instances.some((one) => one.name === name && !one.hasProviderId);
      return { metadata, spec: { ...spec, providerID: lacksId ? undefined : `simulated://${name}` }, status };
    });
    return ok({ items });
  };

  const secret: Route[1] = ({ metadataOnly }, name = "") => {
    if (!metadataOnly) throw new TypeError(`The Secret ${name} was asked for with its data.`);
    return secrets.has(name) ? ok({ metadata: { name } }) : notFound(name);
  };

  function manager(line: Line): KubeApi {
    return {
      async request(request) {
        const reply = () => {
          line.world.time.catchUp();
          return answer(objects, webhooks, request);
        };
        if (request.method === "GET") return reply();
        return line.cause({ type: "api", ...request }, reply, ({ status }) => String(status));
      },
    };
  }

  function workloadApi(line: Line, kubeconfig: () => Promise<string>): KubeApi {
    const api = simulatedApi(line, () => {
      line.world.time.catchUp();
      return addressesBehind(line.world, specsOf(objects, shape).controlPlaneEndpoint.host).map((host) => ({ host }));
    });
    let opened: string | undefined;
    return {
      async request(request) {
        opened ??= await kubeconfig();
        if (opened !== KUBECONFIG) throw new TypeError("That is not the workload cluster's kubeconfig.");
        return api.request(request);
      },
    };
  }

  const distribution: Distribution = {
    name: "capi",
    routes: {
      GET: [
        [/^\/api\/v1\/nodes$/, nodes],
        [/^\/api\/v1\/namespaces\/kube-system\/secrets\/([^/]+)$/, secret],
        [/^\/apis\/helm\.cattle\.io\//, ({ path }) => notFound(path)],
      ],
    },
    mirror: spec.mirror,
    settle: (world) => controllers.reconcile(world),
    managed: (line) => ({
      manager: () => manager(line),
      api: (_, kubeconfig) => workloadApi(line, kubeconfig),
      resolve: async (host) => names.get(host) ?? [],
    }),

    populate(world, cluster) {
      made = world;
      const workers = cluster.nodes.filter(({ controlPlane }) => !controlPlane).length;
      shape.deployments = spec.deployments ?? { "md-0": workers };
      for (const object of manifestsOf(shape, cluster.version, cluster.nodes.length - workers)) objects.create(object);
      const data = { value: btoa(KUBECONFIG) };
      objects.create({ apiVersion: "v1", kind: "Secret", metadata: { name: `${shape.name}-kubeconfig` }, data });
      const { controlPlane, deployments } = specsOf(objects, shape);
      const machines = [controlPlane, ...deployments].flatMap((group) =>
        Array.from({ length: group.replicas }, () => {
          const name = controllers.make(group, world.time.now);
          return { name, controlPlane: group.controlPlane, annotations: { [`${CORE}/machine`]: name } };
        }),
      );
      populate(world, { ...cluster, nodes: machines });
    },
  };

  /** Makes a change from outside, and lets the controllers see it. */
  function happen(change: (now: number) => void): void {
    made?.time.catchUp();
    made?.time.after(0, () => change(made?.time.now ?? 0));
    made?.time.catchUp();
  }

  return {
    ...{ distribution, objects, webhooks, happen },
    /** The Secrets in the workload cluster's kube-system, and what host names resolve to. */
    ...{ secrets, names, faults: controllers.faults },
    setFaults: (faults: Conditions) => happen(() => Object.assign(controllers.faults, faults)),
    /** As `kubectl patch --type merge`, or a sync. */
    patch: (resource: string, name: string, patch: unknown) =>
      happen(() => {
        const object = objects.get(resource, name);
        if (!object) throw new TypeError(`The simulated management cluster has no ${resource}/${name}.`);
        objects.patch(object, patch);
      }),
  };
}
