import { describe } from "./checker/scene.ts";

const nodeLine = ({ name, kubelet = "down", apiServer, ready, cordoned }) =>
  [name, kubelet, apiServer && `api ${apiServer}`, !ready && "NotReady", cordoned && "cordoned"]
    .filter(Boolean)
    .join(" ");

/** By type of entry. Those that give nothing are left out of a trace. */
const LINES = {
  state: ({ state }) => `${state.nodes.map(nodeLine).join(" | ")} | lock ${state.lock ?? "free"}`,
  effect: ({ by, effect, outcome }) =>
    `${by}: ${describe(effect)} ${JSON.stringify(effect.body?.spec) ?? ""} ${outcome}`,
  stored: ({ by, step, record }) => `${by}: ${step.id} ${record.state} ${record.note ?? ""}`,
  shift: ({ by, run, plan }) => `${by} takes ${run} (${plan.purpose})`,
  incident: ({ kind, where }) => `! ${kind} ${where}`,
  fault: ({ name, node = "" }) => `! ${name} ${node}`,
  stands: ({ state, why = "" }) => `the run stands ${state} ${why}`,
  asked: ({ by, plan }) => `${by} asks for ${plan.purpose}`,
  approved: ({ by, plan }) => `${by} approves ${plan.purpose}, losing [${plan.losses}]`,
  end: ({ state, why = "" }) => `the end: ${state} ${why}`,
};

const secondsInto = (history, at) => `${((at - history.find(({ type }) => type !== "state").at) / 1000).toFixed(1)} s`;

export const traceOf = (history) =>
  history
    .map((entry) => [entry.at, LINES[entry.type]?.(entry)])
    .filter(([, line]) => line)
    .filter(([, line], index, all) => line !== all[index - 1]?.[1])
    .map(([at, line]) => `${secondsInto(history, at).padStart(10)}  ${line}`)
    .join("\n");

export const findingsOf = ({ violations, history }) =>
  violations.map(({ promise, what, at }) => `promise ${promise}, at ${secondsInto(history, at)}: ${what}`);

export const replayOf = (seed: number) => `npx tsx test/promises/soak.ts 1 ${seed}`;

export function addUp(total, tally) {
  for (const [what, count] of Object.entries(tally)) total[what] = (total[what] ?? 0) + count;
}
