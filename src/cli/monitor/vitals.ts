import { setTimeout as delay } from "node:timers/promises";
import type { LiveConfig } from "../../config/live.ts";
import { SECOND } from "../../runtime/clock.ts";
import type { Queryable } from "../../store/database.ts";
import type { Bot } from "../bot.ts";
import { createMetrics } from "./metrics.ts";
import type { Subject } from "./server.ts";

/** Less than a probe or a scrape waits, so that they get an answer while the database hangs. */
const PATIENCE = 3 * SECOND;

export interface Vitals extends Subject {
  started(bot: Bot, database: Queryable): void;
}

/** All who ask while a read is under way share it, so that probes cannot use up the database's connections. */
function shared<T>(read: () => Promise<T | undefined>): () => Promise<T | undefined> {
  let current: Promise<T | undefined> | undefined;
  return () => {
    current ??= Promise.race([
      read()
        .catch(() => undefined)
        .finally(() => {
          current = undefined;
        }),
      delay(PATIENCE, undefined, { ref: false }),
    ]);
    return current;
  };
}

/** Slack has no say in readiness: runs go on without it, and a restart would not bring it back. */
export function createVitals(live: LiveConfig, leaving: AbortSignal): Vitals {
  let running: { bot: Bot; database: Queryable } | undefined;
  const ping = shared(async () => running?.database.query("SELECT 1"));
  return {
    started(bot, database) {
      running = { bot, database };
    },
    async unready() {
      if (leaving.aborted) return "stopping";
      if (!running) return "starting";
      return (await ping()) ? undefined : "the database does not answer";
    },
    metrics: createMetrics({
      live,
      slackConnected: () => running?.bot.slackConnected() ?? false,
      counts: shared(async () => running?.bot.runs.counts()),
    }),
  };
}
