import { once } from "node:events";
import { existsSync } from "node:fs";
import { loadConfig } from "../../config/load.ts";
import { withParts } from "../session.ts";
import { DEFAULT_CONFIG, type Options, print, type Terminal } from "../terminal.ts";

export async function serve(terminal: Terminal, options: Options): Promise<number> {
  const { env, signals } = terminal;
  const config = await loadConfig(options.config, env);
  const { startBot } = await import("../bot.ts");
  return withParts(terminal, { config, file: options.config, logLevel: "info" }, async (parts) => {
    const leaving = new AbortController();
    const { signal } = leaving;
    // With no listener left, a second signal ends the process at once.
    const signalled = Promise.race(["SIGTERM", "SIGINT"].map((name) => once(signals, name, { signal }))).then(() => {
      parts.log.info("stopping, and handing runs over");
      leaving.abort();
    });
    const bot = await startBot({ ...parts, env }, signal);
    parts.log.info({ clusters: Object.keys(config.clusters).length, embedded: parts.database.embedded }, "serving");
    await signalled;
    await bot.stop();
    return 0;
  });
}

export async function demo(terminal: Terminal, { port }: { port?: number }): Promise<number> {
  const { runDemo } = await import("../demo.ts");
  await runDemo({ port }, terminal);
  return 0;
}

/** A file that was named and is missing is a mistake, and no wish for the demo. */
export function start(terminal: Terminal, options: Options & { port?: number }): Promise<number> {
  if (options.config !== DEFAULT_CONFIG || existsSync(options.config)) return serve(terminal, options);
  print(terminal.stdout, [
    "There is no upkeel.yaml here, so this is the demo: a local chat page and a simulated fleet.",
  ]);
  return demo(terminal, options);
}
