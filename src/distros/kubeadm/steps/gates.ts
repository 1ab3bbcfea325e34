import { z } from "zod";
import type { Gate, Handlers, StepContext } from "../../../engine/handler.ts";
import { PATIENCE } from "../../../engine/step.ts";
import { imageVersion } from "../../../facts/version.ts";
import { shortfall } from "../../../facts/workload.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { find } from "../../../kube/calls.ts";
import { findLease } from "../../../kube/leases.ts";
import { listPods } from "../../../kube/pods.ts";
import { findWorkload } from "../../../kube/workloads.ts";
import { MINUTE, SECOND } from "../../../runtime/clock.ts";
import { holdingStill, NotYet } from "../../../runtime/wait.ts";
import { listed } from "../../../runtime/words.ts";
import { baselineOf } from "../../../steps/baseline.ts";
import { controlPlanesOf } from "../../rollout/basis.ts";
import { controlPlaneHealth } from "../node/control-plane.ts";
import { etcdHealth, type Member } from "../node/etcd.ts";
import { COMPONENTS } from "../node/generate.ts";
import { type Kit, versionOf } from "./kit.ts";

const isOwn = (member: Member, own: string): boolean => own.split(",").includes(member.endpoint);

const describeSick = (members: readonly Member[]): NotYet =>
  new NotYet(
    listed(
      members
        .filter(({ healthy }) => !healthy)
        .map(({ endpoint, error }) => `etcd at ${endpoint} is unhealthy (${error})`),
    ) || "etcd does not answer",
  );

/**
 * Why the node's static pods may not restart now: etcd must keep its quorum without it, and another API server be ready.
 * Under three members no node can be spared, and the card has said so. Then all must at least be healthy.
 *
 * While `mending`, what is down on the node already may be touched, since that costs nothing and may be the cure.
 */
async function whyNotSpared(
  { site, layout, basis }: Kit,
  target: string,
  mending: boolean,
): Promise<NotYet | undefined> {
  const peers = controlPlanesOf(basis).filter(({ name }) => name !== target);
  const serves = (name: string): Promise<boolean> =>
    site
      .host(name)
      .read(controlPlaneHealth(layout, name))
      .then(
        ({ readyz }) => readyz === "ok",
        () => false,
      );
  const { members, own } = await site.host(target).read(etcdHealth(layout));
  if (mending && !members.some((member) => member.healthy && (!own || isOwn(member, own)))) return undefined;
  const others = members.filter((member) => member.healthy && !isOwn(member, own));
  const allWell = members.length > 0 && members.every(({ healthy }) => healthy);
  if (!allWell && others.length <= members.length / 2) return describeSick(members);
  if (!peers.length || (mending && !(await serves(target)))) return undefined;
  for (const { name } of peers) if (await serves(name)) return undefined;
  return new NotYet("no other API server is ready");
}

/** For a job that restarts static pods. Its gate may have passed before a crash, or hours before a Retry. */
export const readyToRestart = async (kit: Kit, context: StepContext): Promise<NotYet | undefined> =>
  kit.node(context).controlPlane ? whyNotSpared(kit, context.step.target, true) : undefined;

const quorumGate =
  (kit: Kit): Gate =>
  ({ step: { target }, plan, wait }) =>
    wait({ what: `the control plane to be able to spare ${target}`, timeoutMs: PATIENCE, everyMs: SECOND }, () =>
      whyNotSpared(kit, target, plan.purpose !== "upgrade"),
    );

/**
 * Passes when the node's static pods have kept their processes for a while, its API server is ready on the version,
 * its etcd member is healthy, and the controllers have been seen to renew their leader leases. After a restart they
 * wait those out, and until then no eviction is answered by a new pod.
 */
const controlPlaneGate =
  ({ site, layout }: Kit): Gate =>
  async (context) => {
    const { target } = context.step;
    const { version, holdMs } = z.object({ version: z.string(), holdMs: z.number() }).parse(context.step.params);
    const firstSeen = new Map<string, number>();

    async function idleLeader(processes: string): Promise<string | undefined> {
      let idle: string | undefined;
      for (const name of ["kube-controller-manager", "kube-scheduler"]) {
        const lease = await findLease(site.api, "kube-system", name);
        const seen = `${processes} ${name}`;
        if (lease && !firstSeen.has(seen)) firstSeen.set(seen, lease.renewedAt);
        if (lease && firstSeen.get(seen) === lease.renewedAt) idle = name;
      }
      return idle;
    }

    let processes = "";
    let probing: string | undefined;
    async function look(): Promise<string | NotYet> {
      const health = await site.host(target).read(controlPlaneHealth(layout, target));
      const absent = health.processes.filter((process) => process.endsWith("=")).map((process) => process.slice(0, -1));
      if (absent.length) return new NotYet(`not running: ${listed(absent)}`);
      if (health.readyz !== "ok") return new NotYet(`its API server is not ready: ${health.readyz}`);
      if (health.serving !== version) return new NotYet(`its API server is ${health.serving}`);
      const members = health.own ? health.members.filter((member) => isOwn(member, health.own)) : health.members;
      if (!members.some(({ healthy }) => healthy)) return describeSick(members);
      // The kubelet's own probes must pass too. It would kill a pod that fails them, but only minutes from now.
      const mirrors = (await listPods(site.api, target)).filter(({ name }) =>
        COMPONENTS.some((one) => name === `${one}-${target}`),
      );
      const unready = mirrors.filter(({ ready }) => !ready).map(({ name }) => name);
      processes = health.processes.join();
      probing = unready.length ? `not Ready by its probes: ${listed(unready)}` : undefined;
      return processes;
    }

    const still = holdingStill(context.clock, holdMs, look);
    await context.wait(
      { what: `the control plane on ${target}`, timeoutMs: 2 * PATIENCE, everyMs: SECOND },
      async () => {
        const moving = await still();
        const idle = processes && (await idleLeader(processes));
        const why = probing ?? (idle ? `no ${idle} is leading yet` : undefined);
        return moving ?? (why ? new NotYet(why) : undefined);
      },
    );
  };

const addonGate =
  ({ site, basis }: Kit): Gate =>
  (context) =>
    context.wait(
      { what: "kube-proxy and CoreDNS", timeoutMs: 10 * MINUTE + basis.nodes.length * 10 * SECOND, everyMs: SECOND },
      async () => {
        const { shortfalls } = baselineOf(context);
        for (const [kind, name] of [
          ["DaemonSet", "kube-proxy"],
          ["Deployment", "coredns"],
        ] as const) {
          const addon = basis.foreignAddons.includes(name)
            ? undefined
            : await findWorkload(site.api, kind, "kube-system", name);
          if (!addon) continue;
          if (name === "kube-proxy" && imageVersion(addon.image) !== versionOf(context)) {
            return new NotYet(`kube-proxy's image is still ${addon.image}`);
          }
          // A pod that was down before, as on a dead node, can hold a rollout up for good.
          const before = shortfalls.get(addon.key) ?? 0;
          if (shortfall(addon) > before || (before === 0 && !addon.rolledOut)) {
            return new NotYet(`${addon.key} is rolling out, with ${addon.ready} of ${addon.desired} ready`);
          }
        }
        return undefined;
      },
    );

/** From 1.29, admin.conf has its rights through this binding. */
export const hasAdminBinding = async (api: KubeApi): Promise<boolean> =>
  !!(await find(api, "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/kubeadm:cluster-admins", z.object({})));

const adminConfGate =
  ({ site }: Kit): Gate =>
  (context) =>
    context.wait({ what: "the binding kubeadm:cluster-admins", timeoutMs: MINUTE, everyMs: SECOND }, async () =>
      (await hasAdminBinding(site.api)) ? undefined : new NotYet("it does not exist"),
    );

export const gateHandlers = (kit: Kit): Handlers => ({
  "gate-quorum": quorumGate(kit),
  "gate-control-plane": controlPlaneGate(kit),
  "gate-admin-conf": adminConfGate(kit),
  "gate-addons": addonGate(kit),
});
