import type { Instance } from "./cloud.ts";
import { CORE, INFRASTRUCTURE, refTo, type Shape } from "./manifests.ts";
import { isCurrent } from "./rollouts.ts";
import type { Group } from "./specs.ts";

/** What the controllers write, as each API version has it. */

const condition = (type: string, holds: boolean, reason: string, message = reason) => ({
  ...{ type, reason, message },
  status: holds ? "True" : "False",
  lastTransitionTime: "2026-01-01T00:00:00Z",
});

export function machineOf(shape: Shape, { name, group, controlPlane, version }: Instance) {
  const role = controlPlane ? { [`${CORE}/control-plane`]: "" } : { [`${CORE}/deployment-name`]: group };
  return {
    apiVersion: `${CORE}/${shape.apiVersion}`,
    kind: "Machine",
    metadata: { name, labels: { [`${CORE}/cluster-name`]: shape.name, ...role } },
    spec: {
      ...{ clusterName: shape.name, version, bootstrap: { dataSecretName: name } },
      infrastructureRef: refTo(shape, INFRASTRUCTURE, "SimulatedMachine", name),
    },
  };
}

export function machineStatus({ apiVersion }: Shape, instance: Instance, address: string | undefined) {
  const { name, hasProviderId = false, deleting, trouble } = instance;
  const waits = address
    ? `Waiting for a Node with spec.providerID simulated://${name} to exist`
    : "Waiting for SimulatedMachine to report spec.providerID";
  const drain =
    apiVersion === "v1beta1"
      ? condition("DrainingSucceeded", false, "Draining", trouble)
      : condition("Deleting", true, "DrainingNode", trouble);
  return {
    phase: deleting ? "Deleting" : hasProviderId ? "Running" : address ? "Provisioned" : "Provisioning",
    nodeRef: hasProviderId ? { name } : undefined,
    addresses: address ? [{ type: "InternalIP", address }] : undefined,
    conditions: [
      ...(deleting ? [drain] : []),
      ...(trouble && !deleting ? [condition("InfrastructureReady", false, "BootstrapFailed", trouble)] : []),
      hasProviderId ? condition("NodeHealthy", true, "NodeHealthy") : condition("NodeHealthy", false, "NoNode", waits),
    ],
  };
}

export function groupStatus(shape: Shape, group: Group, own: Instance[], readyReplicas: number, held?: string) {
  const isOld = shape.apiVersion === "v1beta1";
  const current = own.filter((one) => isCurrent(group, one)).length;
  const rolling = current < own.length;
  const initialised = isOld ? { initialized: true } : { initialization: { controlPlaneInitialized: true } };
  return {
    observedGeneration: group.object.metadata.generation,
    replicas: own.length,
    readyReplicas,
    [isOld ? "updatedReplicas" : "upToDateReplicas"]: current,
    ...(group.controlPlane && initialised),
    conditions: [
      isOld
        ? condition("MachinesSpecUpToDate", !rolling, rolling ? "RollingUpdateInProgress" : "UpToDate")
        : condition("RollingOut", rolling, rolling ? "RollingOut" : "NotRollingOut"),
      ...(held ? [condition(isOld ? "MachinesCreated" : "ScalingUp", !isOld, "PreflightCheckFailed", held)] : []),
    ],
  };
}
