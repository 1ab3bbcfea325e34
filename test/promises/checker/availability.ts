import { describe, evictedPod, minor, patchedNode, tookEffect } from "./scene.ts";

const KUBELET_LAG = 3;

/** What went out this shortly before a step acted, the step could not have seen. */
const BLIND_MS = 5000;

/** From a node's return until its pods are whole again. */
const RECOVERY_MS = 120_000;

const isOut = ({ ready, cordoned }) => cordoned || !ready;

function skewIn({ nodes }) {
  const servers = nodes.flatMap(({ apiServer }) => (apiServer ? minor(apiServer) : []));
  const [oldest, newest] = [Math.min(...servers), Math.max(...servers)];
  if (newest - oldest > 1) return `API servers of 1.${oldest} and 1.${newest}`;
  const wrong = nodes.find(
    ({ kubelet }) => kubelet && (minor(kubelet) > oldest || minor(kubelet) < newest - KUBELET_LAG),
  );
  return wrong && `a ${wrong.kubelet} kubelet on ${wrong.name} with API servers of 1.${oldest} to 1.${newest}`;
}

/** Promise 3: skew, quorum, budgets and maxUnavailable. What faults take is not the bot's, but it may not add to it. */
export function availability(now, { controlPlanes, maxUnavailable, cordoned }, broken) {
  const [outSince, sickSince, drainBegan] = [new Map(), new Map(), new Map()];
  const outAtApproval = new Map();
  let evictedAt: number | undefined;

  function track(since, nodes, test) {
    for (const node of nodes) {
      if (!test(node)) since.delete(node.name);
      else if (!since.has(node.name)) since.set(node.name, now.at);
    }
  }

  function judgeCordon(name, { run, plan }) {
    const isNamed = (other) =>
      outAtApproval.get(run)?.includes(other) || plan.losses.includes(`the upgrade of ${other}`);
    const others = [...outSince].filter(([other]) => other !== name && other !== cordoned && !isNamed(other));
    const isOurs = (other) => now.node(other).cordoned && !now.cordons.has(other);
    const known = others.filter(([other, since]) => isOurs(other) || since < drainBegan.get(name) - BLIND_MS);
    if (known.length >= maxUnavailable) broken(`${name} was cordoned with ${known.map(([other]) => other)} out`);
  }

  function judgeJob(effect) {
    const node = now.node(effect.node);
    if (effect.kind === "swap" && !node.cordoned) broken(`${describe(effect)}, which was not drained`);
    const restarts = ["swap", "kubeadm"].includes(effect.kind) && effect.params.command !== "kubelet-config";
    const sick = [...sickSince].filter(([name, since]) => name !== node.name && since < now.at - BLIND_MS);
    if (restarts && controlPlanes > 2 && node.etcd && sick.length) {
      broken(`${describe(effect)} began although etcd could not spare it: ${sick[0][0]} was down`);
    }
  }

  return {
    approved: ({ run }) => outAtApproval.has(run) || outAtApproval.set(run, [...outSince.keys()]),
    claim({ step, record }) {
      if (step.kind === "drain" && record.state === "running") drainBegan.set(step.target, record.startedAt);
    },
    effect(entry) {
      const { effect } = entry;
      if (!tookEffect(entry)) return;
      evictedAt = evictedPod(effect) ? now.at : undefined;
      if (effect.type === "job") judgeJob(effect);
      const node = now.node(patchedNode(effect));
      if (node && !node.controlPlane && !isOut(node) && effect.body.spec.unschedulable)
        judgeCordon(node.name, now.shifts.get(entry.by));
    },
    fault() {
      evictedAt = undefined;
    },
    state({ state }) {
      const members = state.nodes.filter(({ controlPlane }) => controlPlane);
      track(outSince, state.nodes, (node) => !node.controlPlane && isOut(node));
      track(sickSince, members, ({ etcd }) => !etcd);
      const skew = skewIn(state);
      if (skew) broken(`skew: ${skew}`);
      const isCalm = !now.restored && !now.disturbed(RECOVERY_MS).length;
      if (isCalm && controlPlanes > 2 && members.filter(({ etcd }) => etcd).length < 2) broken("etcd lost its quorum");
      for (const { name, healthy, needed } of state.budgets) {
        const fell = healthy < (now.state?.budgets.find((before) => before.name === name)?.healthy ?? 0);
        if (fell && healthy < needed && (isCalm || evictedAt === now.at)) broken(`${name} fell below its budget`);
      }
      evictedAt = undefined;
    },
  };
}
