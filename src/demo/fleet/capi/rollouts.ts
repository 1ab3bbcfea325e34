import { minor } from "../releases.ts";
import type { Instance } from "./cloud.ts";
import { CORE, type Shape } from "./manifests.ts";
import type { Group, Specs } from "./specs.ts";

/** What each controller does next: make a machine, delete one, or nothing. */

export type Move = { make: true } | { remove: Instance } | undefined;

export const isCurrent = (group: Group, { version, template }: Instance): boolean =>
  version === group.version && template === group.template;

export const isUpgrading = ({ name, version }: Group, instances: readonly Instance[]): boolean =>
  instances.some((one) => one.group === name && one.version !== version);

/** One thing at a time, and only while every other machine is well. An outdated one that is unwell goes first. */
export function controlPlaneMove(group: Group, own: Instance[], isReady: (one: Instance) => boolean): Move {
  if (own.some(({ deleting }) => deleting)) return undefined;
  const old = own.filter((one) => !isCurrent(group, one));
  if (own.length < group.replicas + (old.length ? group.maxSurge : 0)) {
    return own.every(isReady) ? { make: true } : undefined;
  }
  const next = old.find((one) => !isReady(one)) ?? old[0] ?? own[group.replicas];
  return next && own.every((one) => one === next || isReady(one)) ? { remove: next } : undefined;
}

/** Why a MachineSet may make no machine. */
export function preflight(shape: Shape, specs: Specs, group: Group, all: readonly Instance[]): string | undefined {
  const { controlPlane, topology } = specs;
  const pending = topology && topology.version !== controlPlane.version;
  const failing = {
    ControlPlaneIsStable: pending || isUpgrading(controlPlane, all),
    KubernetesVersionSkew: ![0, 1, 2, 3].includes(minor(controlPlane.version) - minor(group.version)),
    KubeadmVersionSkew: shape.kind === "KubeadmControlPlane" && minor(group.version) !== minor(controlPlane.version),
    ControlPlaneVersionSkew: topology && group.version !== controlPlane.version,
  };
  const skipped = group.annotations[`machineset.${CORE}/skip-preflight-checks`]?.split(",") ?? [];
  const [check] = Object.entries(failing).find(([name, fails]) => fails && !skipped.includes(name)) ?? [];
  return check && `Scaling up is blocked because: "${check}" preflight check failed`;
}

export function deploymentMove(
  group: Group,
  own: Instance[],
  isReady: (one: Instance) => boolean,
  held: boolean,
): Move {
  const live = own.filter(({ deleting }) => !deleting);
  const [fresh, old] = [live.filter((one) => isCurrent(group, one)), live.filter((one) => !isCurrent(group, one))];
  const canSpare = live.filter(isReady).length > group.replicas - group.maxUnavailable;
  const next = old.find((one) => !isReady(one)) ?? (canSpare ? old[0] : undefined) ?? fresh[group.replicas];
  if (next) return { remove: next };
  const hasRoom = fresh.length < group.replicas && own.length < group.replicas + group.maxSurge;
  return hasRoom && !held ? { make: true } : undefined;
}
