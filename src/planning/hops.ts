import { isOlder, minorOf, newest, oldest } from "../facts/version.ts";

/** How many minors a kubelet may trail. The policy allows three throughout, but kubeadm before 1.29 refuses more than one. */
export const kubeletSkew = (controlPlane: string): number => (minorOf(controlPlane) >= 29 ? 3 : 1);

export const withinSkew = (kubelet: string, controlPlane: string): boolean =>
  minorOf(controlPlane) - minorOf(kubelet) <= kubeletSkew(controlPlane);

/** The minors that lie strictly between a control plane and its target. */
export function minorsBetween(controlPlane: readonly string[], target: string): number[] {
  const first = minorOf(newest(controlPlane)) + 1;
  return Array.from({ length: Math.max(0, minorOf(target) - first) }, (_, index) => first + index);
}

/**
 * The versions that the control plane passes through, given those that its parts are on now and a release for each
 * minor between. One that is half way to a version finishes that first.
 */
export function hopsTo(controlPlane: readonly string[], between: readonly string[], target: string): string[] {
  const [behind, ahead] = [oldest(controlPlane), newest(controlPlane)];
  if (!isOlder(behind, target)) return [];
  const unfinished = minorOf(behind) < minorOf(ahead) && ahead !== target ? [ahead] : [];
  return [...unfinished, ...between, target];
}

/** Some hops of the control plane, after which every kubelet is swapped for `kubelets`. */
export interface Round {
  hops: string[];
  kubelets: string;
}

/** Swaps kubelets as seldom as skew allows: each swap costs a drain. */
export function roundsOf(start: string, oldestKubelet: string, hops: readonly string[], target: string): Round[] {
  const rounds: Round[] = [];
  let [controlPlane, kubelet] = [start, oldestKubelet];
  let pending: string[] = [];
  for (const hop of hops) {
    if (!withinSkew(kubelet, hop)) {
      rounds.push({ hops: pending, kubelets: controlPlane });
      [kubelet, pending] = [controlPlane, []];
    }
    pending.push(hop);
    controlPlane = hop;
  }
  return [...rounds, { hops: pending, kubelets: target }];
}
