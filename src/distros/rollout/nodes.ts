import { minorOf } from "../../facts/version.ts";
import { committed, stage, type Task, task } from "../../planning/build.ts";
import type { Stage } from "../../planning/plan.ts";
import { formatDuration } from "../../runtime/clock.ts";
import { hookTasks } from "../../steps/hooks/planned.ts";
import type { Rollout, RolloutNode } from "./basis.ts";
import { uncordon } from "./stages.ts";

/** One node's turn out of service. */
export interface NodeChange {
  node: RolloutNode;
  /** What needs no drain. */
  before: Task[];
  /** For a control-plane node: the gate that has to pass just before it is touched. */
  spare?: Task;
  /** The change itself, and the gates that see the node through it. */
  change: Task[];
}

type Heading = Pick<Stage, "id" | "phase" | "title">;

const isPatch = ({ to }: Rollout, { kubelet }: RolloutNode): boolean => minorOf(kubelet) === minorOf(to);

/** Hooks are steps of an upgrade only. A rollback must not wait on a gate that the failure itself keeps shut. */
export function nodeLane(basis: Rollout, phase: Stage["phase"], turn: NodeChange): [string, Task[]] {
  const { node, before, spare, change } = turn;
  const hooks = phase === "roll-back" ? [] : basis.policy.hooks;
  const inPlace = basis.policy.drain === "minor-only" && isPatch(basis, node);
  const drains = basis.drain && !inPlace;
  const opening = hookTasks(hooks, "beforeNode");
  const whileDrained = inPlace ? [] : hookTasks(hooks, "whileDrained");
  const closing = hookTasks(hooks, "afterNode");
  const drain = task("drain", "drain");
  const gate = spare ? [spare] : [];
  const tasks = [
    ...before,
    ...(drains && basis.stateful ? [task("gate-storage", "wait for storage to be whole")] : []),
    ...opening,
    ...(drains ? [drain] : []),
    ...(whileDrained.length ? [...gate.map((one) => ({ ...one, tag: "hooks" })), ...whileDrained] : []),
    ...gate,
    ...change,
    ...(drains ? [uncordon(), task("gate-workloads", "wait for the moved pods")] : []),
  ];
  // What a command does before a node, another undoes after it, so no stop may fall between the two.
  const isCommand = ({ kind }: Task): boolean => kind === "hook";
  const leavesSafety = (one: Task): boolean =>
    isCommand(one) || [drain, spare, whileDrained[0], change[0]].includes(one);
  const first = tasks.findIndex(leavesSafety) + 1;
  const last = closing.findLastIndex(isCommand) + 1;
  const held = committed(...tasks.slice(first), ...closing.slice(0, last));
  return [node.name, [...tasks.slice(0, first), ...held, ...closing.slice(last)]];
}

function trial({ policy }: Rollout, canary: string, title: string): Task[] {
  const { soak, confirm } = policy.canary;
  const question = `The canary ${canary} has gone ${title}. Go on with the other nodes?`;
  return [
    ...(soak ? [task("soak", `watch it for ${formatDuration(soak)}`, { soakMs: soak })] : []),
    ...(confirm ? [{ ...task("go-ahead", "wait for a go-ahead"), question }] : []),
  ];
}

/** Steps are named for their node and not their stage, so they keep their progress if the canary leaves the cluster. */
const part = (id: string, name: string, shape: Omit<Stage, "id" | "lanes">, work: [string, Task[]][]): Stage[] =>
  stage({ id, ...shape }, work).map((made) => ({ ...made, id: `${id}-${name}` }));

/** A canary, then the other workers pool by pool. `title` reads after "Workers". */
export function workerStages(basis: Rollout, { id, phase, title }: Heading, changes: readonly NodeChange[]): Stage[] {
  const pools = basis.policy.pools.map(({ name, maxUnavailable = basis.rules.maxUnavailable }) => ({
    name,
    outage: { max: basis.stateful ? 1 : maxUnavailable, excused: basis.excused },
    lanes: changes.filter(({ node }) => (node.pool ?? "") === name).map((change) => nodeLane(basis, phase, change)),
  }));
  const first = pools.find(({ lanes }) => lanes.length);
  const canary = first?.lanes.shift();
  if (!first || !canary) return [];
  const [name, tasks] = canary;
  const tried = phase === "roll-back" ? [] : trial(basis, name, title);
  return [
    ...part(id, "canary", { phase, title: `Canary ${title}`, limit: 1, outage: first.outage }, [
      [name, [...tasks, ...tried]],
    ]),
    ...pools.flatMap(({ name, outage, lanes }) => {
      const shape = { phase, title: `${name ? `Pool ${name}` : "Workers"} ${title}`, limit: outage.max, outage };
      return part(id, name ? `pool-${name}` : "workers", shape, lanes);
    }),
  ];
}

/** Control-plane nodes, one at a time in the order given. */
export const controlPlaneStage = (basis: Rollout, { id, ...rest }: Heading, changes: readonly NodeChange[]): Stage[] =>
  part(
    id,
    "control-planes",
    { ...rest, limit: 1 },
    changes.map((change) => nodeLane(basis, rest.phase, change)),
  );
