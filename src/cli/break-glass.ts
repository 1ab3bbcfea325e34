import { userInfo } from "node:os";
import type { Config } from "../config/config.ts";
import { loadConfig } from "../config/load.ts";
import type { Acceptance, Actor, Runs } from "../runs/runs.ts";
import type { RunView } from "../runs/view.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { type Session, withSession } from "./session.ts";
import { commentary, isYes, type Options, print, prompt, type Terminal } from "./terminal.ts";

export interface GlassOptions extends Options {
  reason: string;
  as?: string;
  yes?: boolean;
  now?: boolean;
  accept?: string[];
}

/** What a changing command works with. */
export interface Glass extends Session {
  terminal: Terminal;
  options: GlassOptions;
  config: Config;
  actor: Actor;
  acceptance: Acceptance;
  say(...lines: string[]): void;
  /** Throws unless the answer is yes. */
  confirm(question: string): Promise<void>;
}

export async function breakGlass(terminal: Terminal, options: GlassOptions, use: (glass: Glass) => Promise<number>) {
  const config = await loadConfig(options.config, terminal.env);
  if (!options.yes && !terminal.stdin.isTTY) {
    throw new UpkeelError(
      "no-terminal",
      "This command asks before it changes anything, and has no terminal to ask on.",
      {
        fix: "Add --yes to go ahead without being asked.",
      },
    );
  }
  const id = options.as ?? (terminal.env.SUDO_USER || userInfo().username);
  const actor: Actor = { via: "cli", id: id.trim(), reason: options.reason.trim(), now: options.now };
  const acceptance = { ids: options.accept ?? [], reason: options.reason };
  const say = (...lines: string[]) => print(commentary(terminal, options), lines);
  async function confirm(question: string): Promise<void> {
    if (options.yes || isYes(await prompt(terminal, `${question} [y/N]`))) return;
    throw new UpkeelError("declined", "Nothing was changed.");
  }
  return withSession(terminal, options, config, (session) =>
    use({ ...session, terminal, options, config, actor, acceptance, say, confirm }),
  );
}

export async function runOf(runs: Runs, cluster: string): Promise<RunView> {
  const view = await runs.latest(cluster);
  if (view) return view;
  throw new UpkeelError("no-run", `No run holds ${cluster}, and none has changed it.`, {
    fix: "If there was one in another database, check DATABASE_URL and UPKEEL_DATA_DIR, or use `upkeel rollback --from-nodes`.",
  });
}
