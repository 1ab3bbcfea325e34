import { describe } from "./scene.ts";

/** What may make a step fail. The bot's own death, a lost reply and the database's absence may not. */
const CAUSES = ["break-kubelet", "fail-job", "power-off", "cut-off", "api-away", "cordon", "add-workload"];

/** Promise 4: the run goes on to its end, and no command is repeated unless it is known to have failed or vanished. */
export function crashes(now, _, broken) {
  /** The jobs that are running or have ended, and may not start again. */
  let settled = [];
  const everCordoned = new Set();
  let [mayFail, abandoned] = [false, false];

  return {
    fault({ name, node }) {
      mayFail ||= CAUSES.includes(name);
      if (name === "cordon") everCordoned.add(node);
      if (name === "power-off") settled = settled.filter((job) => job.node !== node || job.ended);
    },
    "job-ended"({ node, name }) {
      for (const job of settled) job.ended ||= job.node === node && job.name === name;
    },
    stored({ step, record }) {
      if (record.state === "failed")
        settled = settled.filter((job) => job.step !== step.id || job.attempt > record.attempt);
    },
    effect({ effect, outcome }) {
      if (outcome !== "started") return;
      const { run, name, node, attempt } = effect;
      if (settled.some((job) => job.run === run && job.name === name)) broken(`${describe(effect)} ran twice`);
      settled.push({ run, name, node, attempt, step: name.replace(/^\d+-/, "").replaceAll("_", "/") });
    },
    stands({ state, why }) {
      abandoned ||= state === "abandoned";
      if (state === "failed" && !mayFail) broken(`the run failed on a sound cluster: ${why}`);
    },
    end({ state, why, marked, plan }) {
      if (state === "stuck") return broken(`the run never ended: ${why}`);
      // A restore also brings back the cordons that others had set at the time of the snapshot.
      const theirs = now.restored ? everCordoned : now.cordons;
      // What an abandoned run left on a node stays there if the next run was approved without that node.
      const nodes = now.state.nodes.filter(
        ({ name }) => !(abandoned && plan.losses.includes(`the upgrade of ${name}`)),
      );
      const left = nodes.filter(({ name, cordoned }) => marked.includes(name) || (cordoned && !theirs.has(name)));
      if (left.length) broken(`${state}, and left its cordon or marks on ${left.map(({ name }) => name)}`);
      if (now.state.lock) broken(`${state}, and left the cluster locked`);
    },
  };
}
