import { APPROVERS } from "../world.ts";
import { describe, isLockWrite, isUntainting, tookEffect } from "./scene.ts";

const termsOf = (run, { purpose, serial, from, to, hops, controlPlanes, rules, losses }) =>
  JSON.stringify([run, purpose, serial, from, to, hops, controlPlanes.toSorted(), rules, losses.toSorted()]);

const RESTORING = ["stop-node", "restore-node"];

/** Promise 1: nothing changes without an approval of that plan. */
export function approval(now, _, broken) {
  const approved = new Set();
  const askers = new Map();
  const ended = new Set();
  return {
    stands({ run, state }) {
      if (state === "succeeded") ended.add(run);
      // An approved rollback that fails is a failure like any other.
      if (state === "failed") ended.delete(run);
    },
    asked({ by, run, plan }) {
      askers.set(run, by);
      const isCovered = ["clean-up", "revert"].includes(plan.purpose) && !ended.has(run);
      if (isCovered && APPROVERS.includes(by)) approved.add(termsOf(run, plan));
    },
    approved({ by, run, plan }) {
      if (APPROVERS.includes(by) && by !== askers.get(run)) approved.add(termsOf(run, plan));
    },
    repeat: ({ button, accepted }) => accepted && broken(`a repeated click on ${button} counted again`),
    effect(entry) {
      const { effect, by } = entry;
      if (!tookEffect(entry)) return;
      if (!now.shifts.has(by)) return broken(`${describe(effect)} outside any run`);
      const { run, plan } = now.shifts.get(by);
      if (plan.purpose === "release") {
        const letsGo = effect.type === "fence" || effect.kind === "tidy" || isLockWrite(effect) || isUntainting(effect);
        return letsGo || broken(`${describe(effect)} while only letting go`);
      }
      if (!approved.has(termsOf(run, plan))) broken(`a plan to ${plan.purpose} was carried out unapproved`);
      if (RESTORING.includes(effect.kind) && plan.purpose !== "restore") broken(`${describe(effect)} with no restore`);
      if (plan.purpose === "upgrade" && ["kubeadm", "swap"].includes(effect.kind)) {
        const { version } = effect.params;
        // Kubelets that trail a half-upgraded control plane may have to catch up with it before its next hop.
        const served = now.state.nodes.map(({ apiServer }) => apiServer);
        const isCatchingUp = effect.params.command !== "apply" && served.includes(version);
        if (![plan.to, ...plan.hops].includes(version) && !isCatchingUp)
          broken(`${describe(effect)} to ${version}, not in the plan`);
      }
    },
  };
}
