import { posix } from "node:path";
import { z } from "zod";
import { MINUTE, SECOND } from "../../../runtime/clock.ts";
import { isApiUp, servingVersion } from "../control-plane.ts";
import { COMPONENTS, isControlPlane, type Machine } from "../machine.ts";
import { addAddon, addonImage, manifestsOf, SHARED_KUBELET_SETTINGS } from "../populate.ts";
import { compare, minor } from "../releases.ts";
import { update } from "../store.ts";
import type { World } from "../world.ts";
import { Exit, program, type Shell, type Steps, sealed } from "./program.ts";

const params = z.object({
  command: z.enum(["apply", "node", "kubelet-config", "apply-older"]),
  version: z.string(),
  binaries: z.string(),
  patches: z.string(),
  words: z.array(z.string()),
});

/** The rules of kubeadm's EnforceVersionPolicies. `--force` lifts those that it calls skippable. */
function enforcePolicies({ store }: World, version: string, own: string, forced: boolean): void {
  const nodes = [...store.tables.minions.values()];
  const down = nodes.filter((node) => node.controlPlane && !node.ready).map(({ name }) => name);
  if (down.length) throw new Exit(`[ERROR ControlPlaneNodesReady]: there are NotReady control-planes: [${down}]`);
  const step = minor(version) - minor(store.version);
  const behind = nodes.filter((node) => minor(version) - minor(node.version) > (minor(own) >= 29 ? 3 : 1));
  const broken = [
    step > 1 && `Specified version to upgrade to "${version}" is too high; kubeadm can upgrade only 1 minor version`,
    step < -1 && `Specified version to downgrade to "${version}" is too low`,
    minor(version) !== minor(own) && `Kubeadm version ${own} can only be used to upgrade to 1.${minor(own)}`,
    !forced && compare(version, own) > 0 && `Specified version "${version}" is higher than the kubeadm version`,
    !forced && behind.length > 0 && `There are kubelets in this cluster that are too old: ${behind[0]?.version}`,
  ].find(Boolean);
  if (broken) throw new Exit(`[upgrade/version] FATAL: the --version argument is invalid: ${broken}`);
}

/** One static pod after another. If one does not come back, all the manifests do. */
function* upgradeStaticPods({ world, machine, say }: Shell, version: string, withEtcd: boolean): Steps {
  const [before, wanted] = [{ ...machine.files.manifests }, manifestsOf(version)];
  for (const name of COMPONENTS) {
    if (before[name] === wanted[name] || (name === "etcd" && !withEtcd)) continue;
    machine.files.manifests[name] = wanted[name];
    say(`[upgrade/staticpods] Waiting for the kubelet to restart ${name}`);
    const deadline = world.time.now + 5 * MINUTE;
    do {
      if (world.time.now >= deadline) {
        machine.files.manifests = before;
        throw new Exit(
          `[upgrade/apply] FATAL: couldn't upgrade control plane. kubeadm has tried to recover everything into the earlier state. Errors faced: static Pod hash for component ${name} on Node ${machine.name} did not change after 5m0s: timed out waiting for the condition`,
        );
      }
      yield 3 * SECOND;
    } while (machine.staticPods.get(name)?.version !== wanted[name] || !servingVersion(world, machine));
    say(`[upgrade/staticpods] Component "${name}" upgraded successfully!`);
  }
}

/** From 1.28 the last control-plane node does this. An add-on is taken for kubeadm's own if its ConfigMap exists. */
function upgradeAddons({ store, machines }: World, words: readonly string[]): void {
  const others = [...machines.values()].filter(isControlPlane);
  if (minor(store.version) >= 28 && others.some(({ files }) => files.manifests["kube-apiserver"] !== store.version))
    return;
  for (const name of ["kube-proxy", "coredns"]) {
    if (!store.tables.configmaps.has(`kube-system/${name}`) || words.join().includes(`addon/${name}`)) continue;
    const addon = store.tables.workloads.get(`kube-system/${name}`);
    if (addon) update(store, addon, { image: addonImage(name, store.version) });
    else addAddon(store, name);
  }
}

function ownVersion(machine: Machine, binaries: string): string {
  if (!binaries.endsWith("/bin")) return sealed(machine, binaries, "binaries").version;
  return sealed(machine, posix.dirname(binaries), "backup").files.kubelet;
}

export const kubeadm = program(params, function* (shell, { command, version, binaries, patches, words }) {
  const { world, machine, say } = shell;
  const own = ownVersion(machine, binaries);
  const applies = command.startsWith("apply");
  if (minor(own) < 32 && words.join().includes("addon/")) throw new Exit("invalid phase name: addon");
  say("[upgrade] Reading configuration from the cluster...");
  // The load balancer has another API server to offer within moments, and kubeadm tries for a while.
  for (let tries = 0; !isApiUp(world); tries++) {
    if (tries === 10) throw new Exit("unable to fetch the kubeadm-config ConfigMap: connect: connection refused");
    yield SECOND;
  }
  if (applies) enforcePolicies(world, version, own, words.includes("--force"));
  else if (minor(own) - minor(world.store.version) > 1) {
    throw new Exit(
      `this version of kubeadm only supports deploying clusters with the control plane version >= 1.${minor(own) - 1}.0`,
    );
  }
  yield SECOND;
  const hasStaticPods = isControlPlane(machine) && command !== "kubelet-config";
  if (applies && !hasStaticPods) throw new Exit("couldn't create a Kubernetes client from /etc/kubernetes/admin.conf");
  if (hasStaticPods) {
    yield* upgradeStaticPods(shell, applies ? version : world.store.version, !words.includes("--etcd-upgrade=false"));
  }
  if (applies) world.store.version = version;
  const patch = machine.directories.get(patches);
  const settings = { ...SHARED_KUBELET_SETTINGS, ...(patch?.holds === "patches" ? patch.settings : {}) };
  machine.files.config = { settings, writtenBy: minor(own) };
  machine.configWrittenAt = world.time.now;
  yield SECOND / 2;
  if (hasStaticPods) upgradeAddons(world, words);
  say("[upgrade] The configuration for this node was successfully updated!");
});
