import { once } from "node:events";
import { keepLooking, liveConfig } from "../../config/live.ts";
import { listen } from "../../config/values.ts";
import { systemClock } from "../../runtime/clock.ts";
import { explain } from "../../runtime/errors.ts";
import type { Database } from "../../store/database.ts";
import { startBot } from "../bot.ts";
import { withDatabase } from "../database.ts";
import { readFlag } from "../flag.ts";
import { logOf } from "../log.ts";
import { startMonitor } from "../monitor/server.ts";
import { createVitals } from "../monitor/vitals.ts";
import type { Options, Terminal } from "../terminal.ts";

export async function serve(terminal: Terminal, options: Options & { listen?: string }): Promise<number> {
  const { env, signals, clock } = terminal;
  const log = logOf(terminal, "info");
  const live = await liveConfig({ file: options.config, env, clock, log });
  const { config } = live;
  const address = options.listen === undefined ? config.http.listen : readFlag("--listen", listen, options.listen);
  const leaving = new AbortController();
  const { signal } = leaving;
  const vitals = createVitals(live, signal);
  const monitor = await startMonitor(vitals, address);
  signals.on("SIGHUP", live.reload);
  const looking = keepLooking(live, systemClock, signal);

  async function work(database: Database): Promise<void> {
    const openCluster = await terminal.clusterOpener();
    // With no listener left, a second signal ends the process at once.
    const signalled = Promise.any(["SIGTERM", "SIGINT"].map((name) => once(signals, name, { signal }))).then(
      () => {
        log.info("stopping, and handing runs over");
        leaving.abort();
      },
      () => {},
    );
    const bot = await startBot({ config, database, openCluster, clock, log, env }, signal);
    const redraw = (names: string[]) =>
      bot.runs.redraw(names).catch((error) => log.warn(`could not have cards drawn again: ${explain(error)}`));
    live.onChange(redraw);
    // The file may also have changed while no bot was running.
    await redraw(Object.keys(config.clusters));
    vitals.started(bot, database);
    const clusters = Object.keys(config.clusters).length;
    log.info({ clusters, embedded: database.embedded, http: monitor.url }, "serving");
    await signalled;
    await bot.stop();
  }

  try {
    await withDatabase(terminal, options, work, log);
    return 0;
  } finally {
    leaving.abort();
    await Promise.all([looking, monitor.close()]);
    signals.off("SIGHUP", live.reload);
  }
}
