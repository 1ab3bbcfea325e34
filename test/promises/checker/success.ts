import { minor } from "./scene.ts";

/** By kind of step: what is untrue, on its node, of the claim that it is done. */
const UNTRUTHS = {
  "gate-node": ({ kubelet, ready }, { version }) =>
    !(ready && kubelet === version) && `its kubelet is ${kubelet ?? "down"}`,
  "gate-control-plane": ({ apiServer }, { version }) =>
    apiServer !== version && `its API server is ${apiServer ?? "down"}`,
  drain: ({ pods }) => pods.some((pod) => pod.startsWith("default/")) && "pods still run there",
};

/** The versions that may run at the end. A revert across minors leaves the control plane where it got to. */
function expectation({ purpose }, { from, to }) {
  const is = (wanted) => (version) => version === wanted;
  if (purpose === "upgrade") return { kubelet: is(to), apiServer: is(to) };
  if (purpose !== "revert" || minor(from) === minor(to)) return { kubelet: is(from), apiServer: is(from) };
  return {
    kubelet: minor(to) - minor(from) > 3 ? (version) => version && version !== to : is(from),
    apiServer: Boolean,
  };
}

/** Promise 5: what is called done is so on the cluster. */
export const success = (now, schedule, broken) => ({
  claim({ step, record }) {
    if (record.state !== "done" || now.disturbed().length) return;
    const untruth = UNTRUTHS[step.kind]?.(now.node(step.target), step.params);
    if (untruth) broken(`${step.kind} on ${step.target} was called done, but ${untruth}`);
  },
  end({ state, plan }) {
    if (state === "stuck") return;
    const expected = expectation(plan, schedule);
    for (const { name, controlPlane, kubelet, apiServer, ready } of now.state.nodes) {
      if (plan.purpose === "upgrade" && plan.losses.includes(`the upgrade of ${name}`)) continue;
      const verdict = `${state} (${plan.purpose}), but ${name}`;
      if (!ready || !expected.kubelet(kubelet)) broken(`${verdict} has kubelet ${kubelet ?? "down"}`);
      if (controlPlane && !expected.apiServer(apiServer)) broken(`${verdict} has API server ${apiServer ?? "down"}`);
    }
  },
});
