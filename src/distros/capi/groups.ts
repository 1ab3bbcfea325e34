import { z } from "zod";
import {
  anyStatus,
  type Changeable,
  CORE,
  changeable,
  head,
  type Machine,
  type Reference,
  reference,
  troublesIn,
  version,
} from "./objects.ts";

/** The control plane, or a MachineDeployment: machines of one version and one template. */
export interface Group extends Changeable {
  controlPlane: boolean;
  /** A ClusterClass's controller writes it. A MachineDeployment then has an `entry` in the Cluster's topology. */
  managed: boolean;
  entry?: string;
  version: string;
  versionAt: string[];
  template: Reference;
  templateAt: string[][];
  bootstrap?: Reference;
  replicas: number;
  /** How many machines a rollout adds beyond `replicas`, and how many it may go without. */
  surge: number;
  unavailable: number;
  /** Its machines are replaced only as someone deletes them. */
  onDelete: boolean;
  /** After a time, a machine is deleted whether or not its drain has ended. */
  cutsDrainsShort: boolean;
  /** Why its own controller does not count it as rolled out. */
  unfinished?: string;
  troubles: string[];
  machines: Machine[];
}

export const nameOf = ({ kind, name }: { kind: string; name: string }): string => `${kind} ${name}`;

const amount = z.union([z.number(), z.string()]);
const strategy = z.object({
  type: z.string().optional(),
  rollingUpdate: z.object({ maxSurge: amount.default(1), maxUnavailable: amount.default(0) }).prefault({}),
});
const rollout = z.object({ strategy: strategy.optional() }).prefault({});

const machineSpec = z.object({
  infrastructureRef: reference.optional(),
  nodeDrainTimeout: z.string().default("0s"),
  deletion: z.object({ nodeDrainTimeoutSeconds: z.number().default(0) }).prefault({}),
});

const counts = anyStatus.extend({
  replicas: z.number().default(0),
  readyReplicas: z.number().default(0),
  updatedReplicas: z.number().default(0),
  upToDateReplicas: z.number().optional(),
});

function shared(
  object: z.infer<typeof head> & { spec: { replicas: number }; status: z.infer<typeof counts> },
  { type, rollingUpdate }: z.infer<typeof strategy> = strategy.parse({}),
  specs: z.infer<typeof machineSpec>[],
) {
  const { metadata, spec, status } = object;
  const { replicas } = spec;
  const share = (given: number | string): number =>
    typeof given === "number" ? given : (Number.parseInt(given, 10) * replicas) / 100;
  const upToDate = status.upToDateReplicas ?? status.updatedReplicas;
  const surge = Math.ceil(share(rollingUpdate.maxSurge));
  const tally = `it counts ${status.replicas} machines for ${replicas}, with ${upToDate} up to date and ${status.readyReplicas} ready`;
  const adds = [status.replicas, upToDate, status.readyReplicas].every((count) => count === replicas);
  const unseen = status.observedGeneration < metadata.generation;
  return {
    managed: `topology.${CORE}/owned` in metadata.labels,
    replicas,
    surge,
    // A rollout that may neither add nor lack a machine goes without one all the same.
    unavailable: Math.max(Math.floor(share(rollingUpdate.maxUnavailable)), surge ? 0 : 1),
    onDelete: type === "OnDelete",
    cutsDrainsShort: specs.some(
      (one) => /[1-9]/.test(one.nodeDrainTimeout) || one.deletion.nodeDrainTimeoutSeconds > 0,
    ),
    unfinished: unseen ? "its controller has not seen the change" : adds ? undefined : tally,
    troubles: troublesIn(status),
  };
}

export const deploymentSchema = head
  .extend({
    spec: z.object({
      paused: z.boolean().optional(),
      replicas: z.number().default(1),
      strategy: strategy.optional(),
      rollout,
      template: z.object({
        spec: machineSpec.extend({
          version: version.optional(),
          infrastructureRef: reference,
          bootstrap: z.object({ configRef: reference.optional() }),
        }),
      }),
    }),
    status: counts.prefault({}),
  })
  .transform((object): Omit<Group, "machines">[] => {
    const { paused, strategy, rollout, template } = object.spec;
    if (!template.spec.version) return [];
    const group = {
      ...changeable(object, paused),
      ...shared(object, rollout.strategy ?? strategy, [template.spec]),
      controlPlane: false,
      entry: object.metadata.labels[`topology.${CORE}/deployment-name`],
      version: template.spec.version,
      versionAt: ["spec", "template", "spec", "version"],
      template: template.spec.infrastructureRef,
      templateAt: [["spec", "template", "spec", "infrastructureRef", "name"]],
      bootstrap: template.spec.bootstrap.configRef,
    };
    return [group];
  });

export const controlPlaneSchema = head
  .extend({
    spec: machineSpec.extend({
      version,
      replicas: z.number().default(1),
      machineTemplate: machineSpec.extend({ spec: machineSpec.prefault({}) }).prefault({}),
      rolloutStrategy: strategy.optional(),
      rollout,
      kubeadmConfigSpec: z.json().optional(),
      preRKE2Commands: z.json().optional(),
      agentConfig: z.object({ airGapped: z.boolean().default(false) }).prefault({}),
      registrationMethod: z.string().optional(),
      registrationAddress: z.string().optional(),
      serverConfig: z
        .object({ disableComponents: z.object({ kubernetesComponents: z.array(z.string()).default([]) }).prefault({}) })
        .prefault({}),
    }),
    status: counts
      .extend({
        initialized: z.boolean().default(false),
        initialization: z.object({ controlPlaneInitialized: z.boolean().default(false) }).prefault({}),
      })
      .prefault({}),
  })
  .transform((object) => {
    const { spec, status } = object;
    // v1beta2's place, v1beta1's, and the one that RKE2ControlPlane had first. The last two may both be filled in.
    const places = [
      { at: ["spec", "machineTemplate", "spec"], found: spec.machineTemplate.spec },
      { at: ["spec", "machineTemplate"], found: spec.machineTemplate },
      { at: ["spec"], found: spec },
    ];
    const filled = places.filter(({ found }) => found.infrastructureRef?.name);
    const rke2 = object.kind === "RKE2ControlPlane";
    return {
      ...changeable(object),
      ...shared(
        object,
        spec.rollout.strategy ?? spec.rolloutStrategy,
        places.map(({ found }) => found),
      ),
      controlPlane: true,
      version: spec.version,
      versionAt: ["spec", "version"],
      template: filled[0]?.found.infrastructureRef ?? reference.parse({}),
      templateAt: filled.map(({ at }) => [...at, "infrastructureRef", "name"]),
      rke2,
      initialised: status.initialized || status.initialization.controlPlaneInitialized,
      /** RKE2 downloads itself as a machine boots, unless it is air-gapped. */
      versionFromImage: !rke2 || spec.agentConfig.airGapped,
      bootsWith: spec.kubeadmConfigSpec ?? spec.preRKE2Commands ?? null,
      registrationAddress: spec.registrationMethod === "address" ? spec.registrationAddress : undefined,
      withoutCloudController: spec.serverConfig.disableComponents.kubernetesComponents.includes("cloudController"),
    };
  });

export type ControlPlane = z.infer<typeof controlPlaneSchema> & Pick<Group, "machines">;

/** What the control plane's own controller finds wrong with etcd or the components. */
export const ailmentsOf = ({ troubles }: ControlPlane): string[] =>
  troubles.filter((line) => /^(EtcdClusterHealthy|ControlPlaneComponentsHealthy)\w*=False/.test(line));
