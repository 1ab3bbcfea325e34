import { z } from "zod";
import type { Gate, StepContext } from "../engine/handler.ts";
import type { Storage, Trouble } from "../facts/storage.ts";
import { readStorage } from "../kube/storage.ts";
import { HOUR, MINUTE, SECOND } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { NotYet } from "../runtime/wait.ts";
import { listed } from "../runtime/words.ts";
import type { Site } from "./site.ts";

/** Each trouble's key and level. Not a map: what is stored under a key like `…-secret` is redacted. */
const levels = z.array(z.tuple([z.string(), z.number()]));
type Levels = z.infer<typeof levels>;

const stored = z.object({ storage: levels.default([]) });

/** Ten of Rook's rounds, which also allows for clocks that differ. */
const SILENCE = 10 * MINUTE;

const unreported = (name: string): Trouble => ({
  key: `${name} report`,
  text: `Rook has yet to report afresh on ${name}`,
  level: 1,
});

/** What the `baseline` step stores under `storage`: what is amiss already, and so holds no node back. */
export function storageBaseline({ troubles, reports }: Storage, now: number): Levels {
  const silent = reports.filter(({ at }) => at < now - SILENCE).map(({ name }) => unreported(name));
  return [...troubles, ...silent].map(({ key, level }) => [key, level]);
}

/** A trouble is excused only as far as it has lasted: once an earlier gate saw it mend, its return is the run's doing. */
function excusesOf({ outputOf, plan }: StepContext): Map<string, number> {
  const excused = new Map(stored.parse(outputOf("baseline", plan.cluster.name) ?? {}).storage);
  for (const node of excused.size ? [...plan.workers, ...plan.controlPlanes] : []) {
    for (const [key, level] of levels.parse(outputOf("gate-storage", node) ?? [])) {
      excused.set(key, Math.min(level, excused.get(key) ?? 0));
    }
  }
  return excused;
}

/** Holds a node's drain until Ceph, Longhorn's volumes and CloudNativePG's instances are as whole as they were. */
export const storageGate =
  (site: Site): Gate =>
  async (context) => {
    const excused = excusesOf(context);
    let firstReports: Map<string, number> | undefined;

    async function look(): Promise<Storage | NotYet> {
      if (context.stop.aborted) throw new UpkeelError("stopped", "The run is stopping.");
      const storage = await readStorage(site.api);
      // A report that was there when the gate began may be from before the last node went out.
      firstReports ??= new Map(storage.reports.map(({ name, at }) => [name, at]));
      const old = storage.reports.filter(({ name, at }) => at === firstReports?.get(name));
      const worse = [...storage.troubles, ...old.map(({ name }) => unreported(name))]
        .filter(({ key, level }) => level > (excused.get(key) ?? 0))
        .map(({ text }) => text);
      return worse.length ? new NotYet(listed(worse, 3)) : storage;
    }

    const what = `storage to be whole before ${context.step.target} is drained`;
    const storage = await context.wait({ what, timeoutMs: 6 * HOUR, everyMs: 5 * SECOND }, look);
    const left = new Map(storageBaseline(storage, context.clock.now()));
    const mended = [...excused].filter(([key, level]) => (left.get(key) ?? 0) < level);
    if (mended.length) await context.keep(mended.map(([key]) => [key, left.get(key) ?? 0]));
  };
