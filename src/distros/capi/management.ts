import { z } from "zod";
import type { KubeApi } from "../../kube/api.ts";
import { find, list } from "../../kube/calls.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { type ControlPlane, controlPlaneSchema, deploymentSchema, type Group } from "./groups.ts";
import { type ClusterObject, CORE, clusterSchema, machineSchema, type Reference, resourceOf } from "./objects.ts";

const KNOWN_VERSIONS = ["v1beta2", "v1beta1"];
const CONTROL_PLANES = ["KubeadmControlPlane", "RKE2ControlPlane"];

/** A workload cluster as its management cluster has it. */
export interface Managed {
  cluster: ClusterObject;
  controlPlane: ControlPlane;
  /** In the order of their upgrade. */
  deployments: Group[];
}

export const groupsOf = ({ controlPlane, deployments }: Managed): Group[] => [controlPlane, ...deployments];

/** The management cluster, as far as one workload cluster is concerned. */
export interface Management {
  api: KubeApi;
  namespace: string;
  name: string;
  read(): Promise<Managed>;
  /** Undefined when there is no such object. */
  find<T>(reference: Reference, schema: z.ZodType<T>): Promise<T | undefined>;
  kubeconfig(): Promise<string>;
}

const served = z.object({ versions: z.array(z.object({ version: z.string() })) });

/** A ClusterClass's controller goes by the order of the topology. */
function inOrder({ topology }: ClusterObject, deployments: Group[]): Group[] {
  const entries = topology?.workers.machineDeployments.map(({ name }) => name) ?? [];
  const rank = ({ managed, entry = "" }: Group): number => (managed ? entries.indexOf(entry) : entries.length);
  return deployments.toSorted((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name, "en", { numeric: true }));
}

export function managementOf(api: KubeApi, name: string, namespace: string): Management {
  const versions = new Map<string, string[]>();

  async function versionsOf(group: string): Promise<string[]> {
    const found = versions.get(group) ?? (await find(api, `/apis/${group}`, served))?.versions.map((v) => v.version);
    if (found) versions.set(group, found);
    return found ?? [];
  }

  /** Providers share API groups, and each serves versions of its own, so a group's newest may not have the kind. */
  async function findIn<T>({ group, kind, name }: Reference, schema: z.ZodType<T>, among?: string[]) {
    for (const version of (await versionsOf(group)).filter((one) => among?.includes(one) ?? true)) {
      const path = `/apis/${group}/${version}/namespaces/${namespace}/${resourceOf(kind)}/${encodeURIComponent(name)}`;
      const found = await find(api, path, schema);
      if (found) return found;
    }
    return undefined;
  }

  async function readCluster(): Promise<ClusterObject> {
    const cluster = await findIn({ group: CORE, kind: "Cluster", name }, clusterSchema, KNOWN_VERSIONS);
    if (cluster) return cluster;
    const offered = await versionsOf(CORE);
    if (offered.some((one) => KNOWN_VERSIONS.includes(one))) {
      throw new UpkeelError("capi-no-cluster", `The management cluster has no Cluster ${name} in ${namespace}.`, {
        fix: "Set `capi.cluster` and `capi.namespace` to what `kubectl get clusters -A` shows.",
      });
    }
    const has = offered.length ? `serves Cluster API only as ${offered.join(", ")}` : "does not have Cluster API";
    throw new UpkeelError("capi-not-served", `The cluster that \`kubeconfig\` leads to ${has}.`, {
      fix: "It has to be the management cluster, with v1beta1 or v1beta2.",
    });
  }

  async function readControlPlane({ controlPlaneRef: ref }: ClusterObject) {
    if (!CONTROL_PLANES.includes(ref.kind)) {
      throw new UpkeelError("capi-control-plane", `The control plane of ${name} is of kind ${ref.kind || "none"}.`, {
        fix: `upkeel upgrades ${CONTROL_PLANES.join(" and ")}.`,
      });
    }
    const found = await findIn(ref, controlPlaneSchema, KNOWN_VERSIONS);
    if (found) return found;
    throw new UpkeelError("capi-control-plane", `There is no ${ref.kind} ${ref.name} in v1beta1 or v1beta2.`, {
      fix: "Check that it exists, and upgrade its provider if that serves only v1alpha1.",
    });
  }

  return {
    ...{ api, namespace, name },
    find: findIn,

    async read() {
      const cluster = await readCluster();
      const beside = (resource: string): string => cluster.path.replace(/clusters\/[^/]+$/, resource);
      const own = { labelSelector: `${CORE}/cluster-name=${name}` };
      const [controlPlane, deployments, machines] = await Promise.all([
        readControlPlane(cluster),
        list(api, beside("machinedeployments"), deploymentSchema, own),
        list(api, beside("machines"), machineSchema, own),
      ]);
      machines.sort((a, b) => a.createdAt - b.createdAt);
      const filled = deployments.flat().map((group) => ({
        ...group,
        machines: machines.filter(({ deployment }) => deployment === group.name),
      }));
      return {
        cluster,
        controlPlane: { ...controlPlane, machines: machines.filter((machine) => machine.controlPlane) },
        deployments: inOrder(cluster, filled),
      };
    },

    async kubeconfig() {
      const secret = z.object({ data: z.object({ value: z.string().optional() }).optional() });
      const found = await find(api, `/api/v1/namespaces/${namespace}/secrets/${name}-kubeconfig`, secret);
      if (found?.data?.value) return Buffer.from(found.data.value, "base64").toString();
      await readCluster();
      throw new UpkeelError(
        "capi-no-kubeconfig",
        `There is no kubeconfig in the Secret ${namespace}/${name}-kubeconfig.`,
        {
          fix: "Cluster API writes it once the control plane is up. Check the Cluster with `clusterctl describe cluster`.",
        },
      );
    },
  };
}
