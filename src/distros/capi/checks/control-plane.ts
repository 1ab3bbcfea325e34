import { isIP } from "node:net";
import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { isOlder } from "../../../facts/version.ts";
import type { ApiRequest, KubeApi } from "../../../kube/api.ts";
import { refusal } from "../../../kube/calls.ts";
import { ailmentsOf, nameOf } from "../groups.ts";
import { byName, describeMachine, isUp } from "../machines.ts";
import { type CapiSubject, replacedIn } from "./subject.ts";

/** It holds a TLS key, which the server is asked to leave out. */
async function hasServingSecret(api: KubeApi): Promise<boolean> {
  const path = "/api/v1/namespaces/kube-system/secrets/rke2-serving";
  const request: ApiRequest = { method: "GET", path, metadataOnly: true };
  const response = await api.request(request);
  if (response.status >= 300 && response.status !== 404) throw refusal(request, response);
  return response.status !== 404;
}

export const initialised: Check<CapiSubject> = {
  about: "that the control plane is initialised",
  finds: {
    "control-plane-not-initialised":
      "An RKE2 cluster has no `rke2-serving` Secret, or a KubeadmControlPlane does not report that it is initialised.",
  },
  async run({ managed: { controlPlane }, api }) {
    // The RKE2 provider's own flag waited for ready Machines before 0.3.0, and so may never be set.
    const isSo = controlPlane.rke2 ? await hasServingSecret(api) : controlPlane.initialised;
    return finding("control-plane-not-initialised", "blocker", isSo ? [] : [nameOf(controlPlane)], (name) => ({
      summary: `${name} is not initialised${controlPlane.rke2 ? ": there is no Secret kube-system/rke2-serving" : ""}. Cluster API would replace no machine.`,
      fix: "Let its first machine finish starting, or find out why it has not.",
    }));
  },
};

export const health: Check<CapiSubject> = {
  about: "the control plane's health",
  finds: {
    "control-plane-unhealthy":
      "A control-plane machine has no Ready Node, or the controller finds etcd or a component unwell. It can be accepted while an earlier rollout is unfinished.",
    "api-gap": "The control plane has fewer than three machines.",
  },
  run(subject) {
    const { controlPlane } = subject.managed;
    const { machines, version, replicas } = controlPlane;
    const nodes = byName(subject.facts.nodes);
    const troubles = [
      ...machines
        .filter((machine) => !isUp(machine, nodes))
        .map((machine) => ({ name: machine.name, text: describeMachine(machine, nodes) })),
      ...ailmentsOf(controlPlane).map((text) => ({ name: text.replace(/=.*/, ""), text })),
    ];
    const halfWay = machines.some((machine) => isOlder(machine.version, version));
    const few = replicas < 3 && replacedIn(subject).includes(controlPlane);
    return [
      ...finding("control-plane-unhealthy", halfWay ? "judgement" : "blocker", troubles, (all) => ({
        summary: `The control plane is not whole: ${all}. Cluster API starts no replacement until it is.`,
        fix: "Mend that first. `clusterctl describe cluster` shows each machine's conditions.",
      })),
      ...finding("api-gap", "warning", few ? [nameOf(controlPlane)] : [], (name) => ({
        summary: `${name} has under three machines, so the API may be away while one is replaced, and etcd loses its quorum if the new one fails after joining.`,
        fix: "Scale it to three first, or expect the gap.",
      })),
    ];
  },
};

export const providerIds: Check<CapiSubject> = {
  about: "the nodes' provider IDs",
  finds: {
    "provider-id-missing": "A Node has no providerID, with `cloudController` disabled or a Machine that has no Node.",
  },
  run({ managed: { controlPlane, deployments }, facts }) {
    const disabled = controlPlane.withoutCloudController;
    const unmatched = [controlPlane, ...deployments].some(({ machines }) => machines.some(({ node }) => !node));
    const bare = facts.nodes.filter(({ providerId }) => !providerId && (disabled || unmatched)).map(({ name }) => name);
    return finding("provider-id-missing", "blocker", bare, (names) => ({
      summary: `${names} ${bare.length > 1 ? "have" : "has"} no providerID${disabled ? ", and cloudController is disabled" : ""}. Cluster API could not match new Nodes to their Machines, and the rollout would never end.`,
      fix: "Have something set it: take cloudController out of disableComponents, run the infrastructure's cloud controller manager, or pass provider-id to the kubelet. With cloudController disabled, the RKE2 provider must be 0.3.0 or later.",
    }));
  },
};

export const endpoint: Check<CapiSubject> = {
  about: "where the control-plane endpoint leads",
  finds: {
    "endpoint-is-a-machine":
      "The Cluster's endpoint, or RKE2's registration address, is an address of a machine that will be replaced. It can be accepted, since a floating address looks the same.",
  },
  async run(subject) {
    const { cluster, controlPlane } = subject.managed;
    if (!replacedIn(subject).includes(controlPlane)) return [];
    const nodes = byName(subject.facts.nodes);
    const holderOf = (addresses: string[]) =>
      controlPlane.machines.find((machine) =>
        [...machine.addresses, nodes.get(machine.node ?? "")?.address].some((one) => one && addresses.includes(one)),
      );
    const hosts = [...new Set([cluster.endpoint, controlPlane.registrationAddress])].flatMap((host) => host || []);
    const pinned = await Promise.all(
      hosts.map(async (host) => {
        const machine = holderOf([host]) ?? (isIP(host) ? undefined : holderOf(await subject.resolve(host)));
        return machine ? [{ name: host, text: `${host}, an address of ${machine.name}` }] : [];
      }),
    );
    return finding("endpoint-is-a-machine", "judgement", pinned.flat(), (all) => ({
      summary: `Nodes reach the control plane at ${all}. That machine will be deleted, and then no node can join or reach the API.`,
      fix: "Put a load balancer or a virtual IP in front of the control plane. Accept this only if the address floats between machines, as kube-vip's does.",
    }));
  },
};
