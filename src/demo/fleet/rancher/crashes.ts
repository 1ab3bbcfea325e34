import { MINUTE, SECOND } from "../../../runtime/clock.ts";
import { type PodObject, update } from "../store.ts";
import type { World } from "../world.ts";

/** A container that exits each time after it has run for `runsMs`. The kubelet doubles its wait from the second exit on. */
export function crashLoop({ store, time }: World, pod: PodObject, since: number, runsMs: number): void {
  let status: Partial<PodObject> = {};
  for (let restarts = 0, startedAt = since; time.reached(startedAt + runsMs); restarts++) {
    const restartedAt = startedAt + runsMs;
    startedAt = restartedAt + (restarts && Math.min(5 * SECOND * 2 ** restarts, 5 * MINUTE));
    const again = time.reached(startedAt);
    status = { restartedAt, restarts: restarts + Number(again), waiting: again ? undefined : "CrashLoopBackOff" };
  }
  update(store, pod, status);
}
