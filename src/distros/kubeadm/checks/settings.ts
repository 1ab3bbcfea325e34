import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { imageVersion, minorOf } from "../../../facts/version.ts";
import { listed } from "../../../runtime/words.ts";
import { namesOf } from "../../rollout/subject.ts";
import { ownSettings } from "../own-settings.ts";
import type { Subject } from "./subject.ts";

/** The plugins that kubeadm's migration library knows: https://github.com/coredns/corefile-migration */
const MIGRATED =
  /^(errors|log|health|ready|autopath|kubernetes|k8s_external|prometheus|forward|cache|loop|reload|loadbalance|hosts|rewrite|transfer)$/;

/** The first word of each line that stands directly in a server block. */
function pluginsOf(corefile: string): string[] {
  let depth = 0;
  return corefile.split("\n").flatMap((raw) => {
    const line = raw.replace(/#.*/, "").trim();
    const plugin = depth === 1 ? /^[\w-]+/.exec(line)?.[0] : undefined;
    depth += line.split("{").length - line.split("}").length;
    return plugin ?? [];
  });
}

export const addons: Check<Subject> = {
  about: "kube-proxy and CoreDNS",
  finds: {
    "addon-left-alone": "kube-proxy or CoreDNS is absent or managed by another tool, and kubeadm will leave it alone.",
    "addon-managed-elsewhere": "The same, but a kubeadm before 1.32 would put its own in place.",
    "coredns-migration-unsupported":
      "kubeadm cannot tell CoreDNS's version, finds no Corefile, or does not know one of its plugins (a warning). One newer than the target kubeadm's is found by the dry start.",
  },
  run({ facts, basis, hops }) {
    if (!hops.length) return [];
    const foreign = facts.addons.filter((addon) => addon.foreign);
    const atRisk = foreign
      .filter(({ config }) => config && hops.some((hop) => minorOf(hop) < 32))
      .map(({ name }) => name);
    const dns = facts.addons.find(({ name, foreign }) => name === "coredns" && !foreign);
    const unmigratable = [
      ...(dns && !imageVersion(dns.workload?.image ?? "")
        ? [`its image, ${dns.workload?.image}, names no version`]
        : []),
      ...(dns && !dns.config?.Corefile ? ["its ConfigMap has no Corefile"] : []),
    ];
    const unknown = [...new Set(pluginsOf(dns?.config?.Corefile ?? ""))].filter((plugin) => !MIGRATED.test(plugin));
    return [
      ...finding("coredns-migration-unsupported", "warning", unknown, (names) => ({
        summary: `kubeadm cannot migrate these plugins of the Corefile, and will leave them as they are: ${names}.`,
        fix: "Check them against the release notes of the CoreDNS that the target brings.",
      })),
      ...finding("addon-managed-elsewhere", "judgement", atRisk, (names) => ({
        summary: `${names} is absent or managed by another tool, but kube-system has a ConfigMap of that name, so kubeadm before 1.32 would put its own in place.`,
        fix: "Delete the ConfigMap if nothing uses it, or have the other tool give it another name.",
      })),
      ...finding(
        "addon-left-alone",
        "note",
        foreign.map(({ name }) => name).filter((name) => !atRisk.includes(name)),
        (names) => ({
          summary: `Absent or managed elsewhere, and left alone: ${names}.`,
          fix: `Check that what takes its place supports ${basis.to}.`,
        }),
      ),
      ...finding("coredns-migration-unsupported", "judgement", unmigratable, (why) => ({
        summary: `kubeadm's preflight will not be able to migrate CoreDNS: ${why}.`,
        fix: "Run CoreDNS from a released tag, with its Corefile in the ConfigMap kube-system/coredns.",
      })),
    ];
  },
};

/** kubeadm sets these per node itself. */
const PER_NODE = ["resolvConf", "containerRuntimeEndpoint"];

export const kubeletSettings: Check<Subject> = {
  about: "the kubelets' settings",
  finds: {
    "own-kubelet-settings": "A node's kubelet config differs from the cluster's. The node's settings are kept.",
  },
  run({ facts, reached }) {
    const configs = new Set(reached.map(({ machine }) => machine.kubeletConfig));
    const keysOf = (config: string): string[] =>
      Object.keys(ownSettings(config, facts.kubeletConfig)).filter((key) => !PER_NODE.includes(key));
    const keys = new Map([...configs].map((config) => [config, keysOf(config)]));
    const nodes = reached.filter(({ machine }) => keys.get(machine.kubeletConfig)?.length);
    return finding("own-kubelet-settings", "note", namesOf(nodes), (names) => ({
      summary: `Kubelet settings that differ from the kubelet-config ConfigMap are kept on ${names}: ${listed([...new Set([...keys.values()].flat())])}.`,
      fix: "To take the ConfigMap's value, change /var/lib/kubelet/config.yaml on the node first.",
    }));
  },
};
