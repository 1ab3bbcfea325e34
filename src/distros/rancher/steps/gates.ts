import { z } from "zod";
import type { Gate, Handlers, StepContext } from "../../../engine/handler.ts";
import { PATIENCE } from "../../../engine/step.ts";
import { asReported, isOlder } from "../../../facts/version.ts";
import { findLease } from "../../../kube/leases.ts";
import { listPods } from "../../../kube/pods.ts";
import { SECOND } from "../../../runtime/clock.ts";
import { UpkeelError } from "../../../runtime/errors.ts";
import { holdingStill, NotYet } from "../../../runtime/wait.ts";
import { listed } from "../../../runtime/words.ts";
import { controlPlanesOf } from "../../rollout/basis.ts";
import type { PlannedNode } from "../basis.ts";
import { type Health, serverHealth } from "../node/service.ts";
import { type Kit, versionOf } from "./kit.ts";

/** A server may well exit once or twice while its etcd is replaced, and systemd's next start succeed. */
const CRASHES = 3;
const HOLD = 10 * SECOND;

type Seen = { node: PlannedNode; health?: Health };

const askServers = ({ site, basis }: Kit): Promise<Seen[]> =>
  Promise.all(
    controlPlanesOf(basis).map((node) =>
      site
        .host(node.name)
        .read(serverHealth(node))
        .then(
          (health) => ({ node, health }),
          () => ({ node }),
        ),
    ),
  );

/**
 * Why the server may not restart now: etcd must keep its quorum without it, and another API server be ready. Under
 * three members no server can be spared, and the card has said so. Then all must at least be healthy.
 *
 * While `mending`, what is down on the server already may be touched, since that costs nothing and may be the cure.
 */
function whyNotSpared({ basis }: Kit, servers: readonly Seen[], target: string, mending: boolean): NotYet | undefined {
  const isOther = ({ node }: Seen): boolean => node.name !== target;
  const members = servers.filter(({ node }) => node.etcd);
  const well = members.filter(({ health }) => health?.member.healthy);
  const holdsEtcd = !mending || !well.every(isOther);
  if (holdsEtcd && well.length < basis.members && well.filter(isOther).length <= basis.members / 2) {
    const sick = members.filter((one) => !well.includes(one));
    const said = sick.map(
      ({ node, health }) => `etcd on ${node.name} is unhealthy (${health?.member.error ?? "no answer"})`,
    );
    return new NotYet(listed(said) || "a member of etcd is off");
  }
  const apiServers = servers.filter(({ node }) => node.apiServer);
  const ready = apiServers.filter(({ health }) => health?.readyz === "ok");
  const holdsApi = !mending || !ready.every(isOther);
  return holdsApi && apiServers.some(isOther) && !ready.some(isOther)
    ? new NotYet("no other API server is ready")
    : undefined;
}

/** For a job that restarts a server. Its gate may have passed before a crash, or hours before a Retry. */
export const readyToRestart = async (kit: Kit, context: StepContext): Promise<NotYet | undefined> =>
  kit.node(context).controlPlane ? whyNotSpared(kit, await askServers(kit), context.step.target, true) : undefined;

function refuseOldMembers(servers: readonly Seen[], needed: string): void {
  const old = servers.flatMap(({ node, health }) =>
    health?.member.version && isOlder(health.member.version, needed) ? `${node.name} (${health.member.version})` : [],
  );
  if (!old.length) return;
  throw new UpkeelError("etcd-version-path", `This hop brings etcd 3.6, which needs ${needed} first: ${listed(old)}.`, {
    fix: `Abandon the run, and upgrade to a release with etcd ${needed} or a later 3.5 first.`,
  });
}

const quorumGate =
  (kit: Kit): Gate =>
  ({ step: { target, params }, plan, wait }) =>
    wait(
      { what: `the other servers to be able to spare ${target}`, timeoutMs: PATIENCE, everyMs: SECOND },
      async () => {
        const servers = await askServers(kit);
        const needed = z.string().optional().parse(params.etcdAtLeast);
        if (needed) refuseOldMembers(servers, needed);
        return whyNotSpared(kit, servers, target, plan.purpose !== "upgrade");
      },
    );

/** Reads a server's health, and gives up on a service that keeps exiting. */
function watcherOf({ site }: Kit, node: PlannedNode): () => Promise<Health> {
  let fewest = Number.POSITIVE_INFINITY;
  return async () => {
    const health = await site.host(node.name).read(serverHealth(node));
    fewest = Math.min(fewest, health.restarts);
    if (health.running || (health.restarts - fewest < CRASHES && !health.state.startsWith("failed"))) return health;
    throw new UpkeelError(
      "service-crashing",
      `${node.unit} on ${node.name}, or its kubelet, exits each time it is started.`,
    );
  };
}

/** RKE2's pods outlive its service, so an etcd that answers may be the one that the kubelet is about to replace. */
function whyNotMember({ member, etcdImage }: Health): NotYet | undefined {
  if (!member.healthy) return new NotYet(`its etcd is unhealthy (${member.error})`);
  return etcdImage && member.version !== etcdImage ? new NotYet(`its etcd is still ${member.version}`) : undefined;
}

/**
 * Passes when the service is ready, its etcd and API server are the release's and have held still, and the controllers
 * have been seen to renew their leader leases. Until then no eviction is answered by a new pod.
 */
const serverGate =
  (kit: Kit): Gate =>
  async (context) => {
    const { api } = kit.site;
    const node = kit.node(context);
    const watch = watcherOf(kit, node);
    const firstSeen = new Map<string, number>();
    let idle: string | undefined;

    async function look(): Promise<string | NotYet> {
      const health = await watch();
      if (!health.running) return new NotYet(`${node.unit} is ${health.state}`);
      const etcd = node.etcd ? whyNotMember(health) : undefined;
      if (etcd) return etcd;
      if (node.apiServer && health.readyz !== "ok") return new NotYet(`its API server is not ready: ${health.readyz}`);
      if (node.apiServer && health.serving !== asReported(versionOf(context)))
        return new NotYet(`its API server is ${health.serving}`);
      const pods = (await listPods(api, node.name)).filter(
        ({ owner, name }) =>
          owner?.kind === "Node" && /^(etcd|kube-(apiserver|controller-manager|scheduler))-/.test(name),
      );
      const unready = pods.filter(({ ready }) => !ready).map(({ name }) => name);
      if (unready.length) return new NotYet(`not Ready by its probes: ${listed(unready)}`);
      const processes = [
        health.startedAt,
        health.member.startedAt,
        ...pods.map((pod) => pod.uid + pod.restarts),
      ].join();
      idle = undefined;
      for (const name of ["kube-controller-manager", "kube-scheduler"]) {
        const lease = await findLease(api, "kube-system", name);
        if (lease && !firstSeen.has(processes + name)) firstSeen.set(processes + name, lease.renewedAt);
        if (lease && firstSeen.get(processes + name) === lease.renewedAt) idle = name;
      }
      return processes;
    }

    const still = holdingStill(context.clock, HOLD, look);
    const wait = { what: `the server ${node.name}`, timeoutMs: 3 * PATIENCE, everyMs: SECOND };
    await context.wait(
      wait,
      async () => (await still()) ?? (idle ? new NotYet(`no ${idle} is leading yet`) : undefined),
    );
  };

/** After a reset, members join one at a time, and before any API server need be up. */
const memberGate =
  (kit: Kit): Gate =>
  (context) => {
    const watch = watcherOf(kit, kit.node(context));
    const wait = { what: `etcd on ${context.step.target}`, timeoutMs: 3 * PATIENCE, everyMs: SECOND };
    return context.wait(wait, async () => whyNotMember(await watch()));
  };

export const gateHandlers = (kit: Kit): Handlers => ({
  "gate-quorum": quorumGate(kit),
  "gate-control-plane": serverGate(kit),
  "gate-member": memberGate(kit),
});
