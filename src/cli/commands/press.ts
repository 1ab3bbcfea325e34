import { requireAccepted } from "../../runs/acceptance.ts";
import { requireBreakGlass } from "../../runs/access.ts";
import type { RunState, RunView } from "../../runs/view.ts";
import { LABELS } from "../../runs/wording.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { breakGlass, type GlassOptions, runOf } from "../break-glass.ts";
import { describeRun } from "../describe.ts";
import { follow, isMoving } from "../follow.ts";
import type { Button } from "../program.ts";
import type { Terminal } from "../terminal.ts";
import { cancelRequest } from "./cancel-request.ts";

function goalsOf(button: Button, { approval, current, state }: RunView): RunState[] {
  const released: RunState[] = ["cancelled", "abandoned", "rejected", "expired"];
  if (button === "pause") return ["paused", "succeeded", "rolled-back"];
  if (button === "reject" || button === "cancel") return released;
  const purpose = approval?.purpose ?? current.purpose;
  if (button === "abandon" || purpose === "release" || state === "releasing") return released;
  return [purpose === "upgrade" ? "succeeded" : "rolled-back"];
}

export const press = (button: Button) => (terminal: Terminal, options: GlassOptions, cluster: string) =>
  breakGlass(terminal, options, async (glass) => {
    const { runs, config, actor, acceptance, say, confirm } = glass;
    const isNumber = /^\d{1,9}$/.test(cluster) && !config.clusters[cluster];
    if (button === "cancel" && isNumber) return cancelRequest(glass, Number(cluster));
    const view = await runOf(runs, cluster);
    const click = {
      runId: view.id,
      token: view.token,
      actor,
      reason: button === "reject" ? options.reason : undefined,
    };
    // A run that was never stopped needs no decision, only a process to work on it.
    const joins = button === "resume" && isMoving(view);
    if (joins && options.now && view.state === "waiting") {
      throw new UpkeelError(
        "not-paused",
        `Run ${view.id} is waiting for its window, and --now applies to a paused run.`,
        {
          fix: `Run \`upkeel pause ${view.cluster}\` first.`,
        },
      );
    }
    if (joins) requireBreakGlass(config.clusters[view.cluster], actor);
    else await runs.check(button, click);
    say(...describeRun(view), "");
    if (button === "approve") requireAccepted(view.approval?.accepts ?? [], acceptance);
    await confirm(`${LABELS[button]} run ${view.id}?`);
    const next = joins ? view : await runs.act(button, click, acceptance);
    // A rollback that is called off leaves its run as it was, which may be failed.
    const calledOff = (button === "reject" || button === "cancel") && !isMoving(next);
    return follow(glass, view, calledOff ? [next.state] : goalsOf(button, view));
  });
