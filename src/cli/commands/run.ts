import { hardBlockers, requireAccepted, softBlockers } from "../../runs/acceptance.ts";
import type { Preview } from "../../runs/view.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { breakGlass, type GlassOptions } from "../break-glass.ts";
import { describePreview } from "../describe.ts";
import { follow } from "../follow.ts";
import type { Terminal } from "../terminal.ts";
import { reportPreview } from "./plan.ts";

export const run = (terminal: Terminal, options: GlassOptions, cluster: string, version: string): Promise<number> =>
  breakGlass(terminal, options, async (glass) => {
    const { runs, actor, acceptance, say, confirm } = glass;
    function refuse(preview: Preview): never {
      reportPreview(terminal, options, preview);
      throw new UpkeelError("blocked", "The plan has a blocker that cannot be accepted, so nothing was started.");
    }

    const preview = await runs.preview({ cluster, version }, actor);
    if (hardBlockers(preview.findings).length) refuse(preview);
    say(...describePreview(preview), "");
    requireAccepted(softBlockers(preview.findings), acceptance);
    const timing = preview.window.open || (options.now && !preview.window.freeze) ? "now" : "in its next window";
    await confirm(`Upgrade ${preview.cluster} ${timing}?`);
    const made = await runs.request(
      { cluster, version, reason: options.reason, acceptance, shown: preview.plan },
      actor,
    );
    return "run" in made ? follow(glass, made.run, ["succeeded"]) : refuse(made.blocked);
  });
