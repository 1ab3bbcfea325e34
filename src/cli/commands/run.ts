import { blockersOf } from "../../checks/finding.ts";
import type { Preview } from "../../runs/view.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { breakGlass, type GlassOptions } from "../break-glass.ts";
import { describePreview } from "../describe.ts";
import { follow } from "../follow.ts";
import type { Terminal } from "../terminal.ts";
import { reportPreview } from "./plan.ts";

export const run = (terminal: Terminal, options: GlassOptions, cluster: string, version: string): Promise<number> =>
  breakGlass(terminal, options, async (glass) => {
    const { runs, actor, say, confirm } = glass;
    function refuse(preview: Preview): never {
      reportPreview(terminal, options, preview);
      throw new UpkeelError("blocked", "The plan has a blocker, so nothing was started.");
    }

    const preview = await runs.preview({ cluster, version }, actor);
    if (blockersOf(preview.findings).length) refuse(preview);
    say(...describePreview(preview), "");
    const timing = preview.window.open || options.now ? "now" : "in its next window";
    await confirm(`Upgrade ${preview.cluster} ${timing}?`);
    const made = await runs.request({ cluster, version, reason: options.reason, shown: preview.plan }, actor);
    return "run" in made ? follow(glass, made.run, ["succeeded"]) : refuse(made.blocked);
  });
