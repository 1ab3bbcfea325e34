import { z } from "zod";
import type { Check } from "../../../checks/check.ts";
import { type Finding, finding } from "../../../checks/finding.ts";
import { isOlder, minorOf, upstreamOf } from "../../../facts/version.ts";
import type { Reached, Subject } from "./subject.ts";

/** Settings of RKE2 that choose among bundled charts. Each server removes the charts that it has not chosen. */
const CHOICES = {
  "ingress-controller": { usual: "ingress-nginx", among: ["ingress-nginx", "traefik"] },
  cni: { usual: "canal", among: ["canal", "calico", "cilium", "flannel", "multus"] },
};

type Key = keyof typeof CHOICES;

/** The first releases with a way from one ingress controller to another: https://docs.rke2.io/reference/ingress_migration */
const SWITCHES: Record<number, string> = { 32: "v1.32.11", 33: "v1.33.7", 34: "v1.34.3" };

const canSwitch = (version: string): boolean => !isOlder(upstreamOf(version), SWITCHES[minorOf(version)] ?? "v1.35.0");

const spelled = (names: readonly string[]): string => names.toSorted().join("+") || "none";

/** What a server's next start will choose. From 1.36 one that names no ingress controller keeps the cluster's. */
function chosenBy({ machine, node }: Reached, key: Key, deployed: readonly string[]): string[] {
  const unset = key === "ingress-controller" && minorOf(node.kubelet) >= 36 ? deployed : [CHOICES[key].usual];
  const disabled = machine.settings.get("disable")?.split(",") ?? [];
  return (machine.settings.get(key)?.split(",") ?? unset).filter(
    (name) => CHOICES[key].among.includes(name) && !disabled.includes(`rke2-${name}`),
  );
}

/** What the service was started with, by the flags that it publishes on its Node with the secrets masked. */
function startedWith({ facts }: Subject, { node }: Reached, key: Key): string | undefined {
  const published = facts.nodes.find(({ name }) => name === node.name)?.annotations["rke2.io/node-args"];
  const words = published ? z.array(z.string()).parse(JSON.parse(published)) : undefined;
  return (
    words && spelled(words.filter((_, index) => words[index - 1] === `--${key}`).flatMap((word) => word.split(",")))
  );
}

function choice(subject: Subject, key: Key): Finding[] {
  const { facts, hops, reached } = subject;
  const [hop] = hops;
  if (facts.flavour !== "rke2" || !hop) return [];
  const deployed = CHOICES[key].among.filter((name) => facts.charts.some((chart) => chart.name === `rke2-${name}`));
  const servers = reached.filter(({ node }) => node.apiServer);
  const wishes = new Set(servers.map((one) => spelled(chosenBy(one, key, deployed))));
  const changing = servers.filter((one) => {
    const set = one.machine.settings.get(key)?.split(",");
    const wasEdited = (startedWith(subject, one, key) ?? spelled(set ?? [])) !== spelled(set ?? []);
    // A chart can be absent for other reasons, such as a .skip file, so an untouched default counts only against another chart.
    const counts = set || wasEdited || deployed.length;
    return counts && spelled(chosenBy(one, key, deployed)) !== spelled(deployed);
  });
  const supported = key === "ingress-controller" && wishes.size === 1 && canSwitch(hop);
  const differ = wishes.size > 1 ? " The servers differ, so each would remove the other's chart." : "";
  return finding(
    `${key}-changed`,
    supported ? "judgement" : "blocker",
    changing.map((one) => ({
      name: one.node.name,
      text: `${one.node.name} (${spelled(chosenBy(one, key, deployed))})`,
    })),
    (names) => ({
      summary: `The cluster's \`${key}\` is ${spelled(deployed)}, but the config says otherwise on ${names}, and the restart would activate that.${differ}`,
      fix: supported
        ? "Switch separately, by RKE2's migration guide. Accept this only if the change is a step of that."
        : `Give every server the \`${key}\` that the cluster runs. ${hop} cannot switch a running cluster${differ ? " this way" : ""}.`,
    }),
  );
}

export const settings: Check<Subject> = {
  about: "for config edits that a restart would activate",
  finds: {
    "ingress-controller-changed":
      "RKE2's `ingress-controller` was edited on a running cluster, or differs between servers. A blocker, which can be accepted where the servers agree and the release can switch.",
    "cni-changed": "RKE2's `cni` was edited on a running cluster, or differs between servers.",
    "config-edit-pending": "A config file was changed after its service last started.",
  },
  run(subject) {
    const edited = subject.reached.flatMap(({ node, machine }) =>
      machine.edited.map((file) => `${node.name} (${file})`),
    );
    return [
      ...choice(subject, "ingress-controller"),
      ...choice(subject, "cni"),
      ...finding("config-edit-pending", "warning", edited, (names) => ({
        summary: `The config was changed after the service last started on ${names}. The upgrade's restart activates that too.`,
        fix: "Restart the service first, so that a fault in the edit is not taken for one of the release.",
      })),
    ];
  },
};
