import { stat } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { type Clock, SECOND } from "../runtime/clock.ts";
import { explain } from "../runtime/errors.ts";
import type { Log } from "../runtime/log.ts";
import type { Config } from "./config.ts";
import { loadConfig } from "./load.ts";

const LOOK_EVERY = SECOND;

export interface LiveConfig {
  /** Always the same object, whose keys are replaced all at once. */
  config: Config;
  /** When the file last loaded, and why it does not now, if it does not. */
  state: { loadedAt: number; fault?: string };
  /** Reads the file now. It never throws: after a fault the last good config stays. */
  reload(): Promise<void>;
  /** Reloads if the files have changed, and have then stayed as they are since the last look. */
  look(): Promise<void>;
  /** Calls back after a reload, with the clusters that came, went or changed in it. */
  onChange(listener: (clusters: string[]) => void): void;
}

interface Parts {
  file: string;
  env: Record<string, string | undefined>;
  clock: Clock;
  log: Log;
}

/** By stat and not by watching: Kubernetes swaps a link above the file, and editors replace the file itself. */
const stampOf = (path: string): Promise<string> =>
  stat(path).then(
    ({ ino, size, ctimeMs }) => `${ino} ${size} ${ctimeMs}`,
    () => "absent",
  );

/** Throws as `loadConfig` does, for the first load only. */
export async function liveConfig({ file, env, clock, log }: Parts): Promise<LiveConfig> {
  const config = await loadConfig(file, env);
  const state: LiveConfig["state"] = { loadedAt: clock.now() };
  let seen: string | undefined;
  let tried: string | undefined;
  const listeners: ((clusters: string[]) => void)[] = [];
  let last = Promise.resolve();

  async function stamps(): Promise<string> {
    const dataFiles = Object.values(config.clusters).flatMap((cluster) => cluster.dataFiles.map(({ path }) => path));
    return (await Promise.all([...new Set([file, ...dataFiles])].map(stampOf))).join();
  }

  function takeUp(next: Config): void {
    if (!isDeepStrictEqual(next.http, config.http)) log.warn("http.listen has changed, which takes a restart");
    if (state.fault || !isDeepStrictEqual(next, config)) {
      log.info({ clusters: Object.keys(next.clusters).length }, `took up ${file}`);
    }
    const changed = Object.keys({ ...config.clusters, ...next.clusters }).filter(
      (name) => !isDeepStrictEqual(config.clusters[name], next.clusters[name]),
    );
    Object.assign(config, next);
    Object.assign(state, { loadedAt: clock.now(), fault: undefined });
    if (changed.length) for (const listener of listeners) listener(changed);
  }

  async function load(stamp: string): Promise<void> {
    const isNew = stamp !== tried;
    tried = stamp;
    try {
      const next = await loadConfig(file, env);
      if ((await stamps()) === stamp) takeUp(next);
    } catch (error) {
      const fault = explain(error);
      if (isNew || fault !== state.fault) log.error(`keeping the last good configuration: ${fault}`);
      state.fault = fault;
    }
  }

  /** One at a time, or an older read could end after a newer one. */
  const inTurn = (work: (stamp: string) => Promise<void>) => () => (last = last.then(stamps).then(work));

  return {
    config,
    state,
    onChange: (listener) => void listeners.push(listener),
    reload: inTurn(load),
    look: inTurn(async (stamp) => {
      // Half of a file that is being written can be valid, and lack a cluster's windows.
      const settled = stamp === seen;
      seen = stamp;
      // A fault may lie in a data file that only the new text names, and whose changes the stamps do not show.
      if (settled && (stamp !== tried || state.fault)) await load(stamp);
    }),
  };
}

export async function keepLooking({ look }: LiveConfig, clock: Clock, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await look();
    await clock.sleep(LOOK_EVERY, signal).catch(() => {});
  }
}
