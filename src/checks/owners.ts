import { listUpgradePlans, type UpgradePlan } from "../kube/upgrade-plans.ts";
import { messageOf } from "../runtime/errors.ts";
import { type Check, notChecked } from "./check.ts";
import { type Finding, finding } from "./finding.ts";
import type { Subject } from "./subject.ts";

/** Many Plans only patch the operating system. */
const setsVersion = ({ active, byRancher, image, command }: UpgradePlan): boolean =>
  active &&
  (byRancher || /\b(k3s|rke2|kubeadm|kubernetes)-upgrade\b/.test(image) || /\bkubeadm upgrade\b/.test(command));

async function plans({ api }: Subject): Promise<Finding[]> {
  const owning = (await listUpgradePlans(api)).filter(setsVersion).map(({ name }) => `Plan ${name}`);
  return finding("version-owned-elsewhere", "judgement", owning, (names) => ({
    summary: `system-upgrade-controller sets the Kubernetes version through ${names}. It could drain nodes during this run, or put its own version back.`,
    fix: "Upgrade through the Plan, or delete it. Turn off version management in Rancher for a Plan that Rancher made.",
  }));
}

export const owners: Check<Subject> = {
  about: "for another owner of the version",
  finds: {
    "version-owned-elsewhere":
      "Cluster API made a node of this run (a blocker), a system-upgrade-controller Plan upgrades Kubernetes (a blocker that can be accepted), or Rancher's agent runs in the cluster (a warning).",
  },
  async run(subject) {
    const { facts, plan } = subject;
    const planned = new Set(plan.cluster.distribution === "capi" ? [] : [...plan.controlPlanes, ...plan.workers]);
    const machines = facts.nodes
      .filter(({ name, annotations }) => planned.has(name) && "cluster.x-k8s.io/machine" in annotations)
      .map(({ name }) => name);
    const agents = facts.workloads.filter(({ name, desired }) => name === "cattle-cluster-agent" && desired > 0);
    return [
      ...finding("version-owned-elsewhere", "blocker", machines, (names) => ({
        summary: `Cluster API made ${names}. It keeps its own record of the version, so each machine that it replaced would come back on the old one.`,
        fix: `Set the version to ${plan.to} in the management cluster, or give this cluster \`distribution: capi\` and the management cluster's \`kubeconfig\`.`,
      })),
      ...(await plans(subject).catch((error) => [notChecked("for system-upgrade-controller Plans", messageOf(error))])),
      ...finding(
        "version-owned-elsewhere",
        "warning",
        agents.map(({ key }) => key),
        (names) => ({
          summary: `Rancher is connected to this cluster (${names}). If it manages the version, it will put its own on new nodes.`,
          fix: "Check in Rancher that the cluster is imported, with version management off.",
        }),
      ),
    ];
  },
};
