import { describe, isLockWrite, tookEffect } from "./scene.ts";

/**
 * Promise 2: one run holds a cluster, and a replica that lost its lease starts nothing more. A call that was on its way
 * when the replica froze may still arrive, but a job must then be refused by any node that the successor could fence.
 */
export function oneHolder(now, _, broken) {
  /** By run: the highest epoch, and the highest that has changed anything. */
  const [newest, acting] = [new Map(), new Map()];
  /** The nodes that a fence may not have reached. */
  const missed = new Set();
  let away = { at: 0, until: 0 };
  const isDeposed = ({ run, epoch }, epochs = newest) => epoch < (epochs.get(run) ?? 0);

  return {
    shift: ({ run, epoch }) => newest.set(run, Math.max(epoch, newest.get(run) ?? 0)),
    "database-away"(entry) {
      away = entry;
    },
    stored: ({ by, step }) => isDeposed(now.shifts.get(by)) && broken(`a deposed replica recorded ${step.id}`),
    call({ by, effect }) {
      const shift = now.shifts.get(by);
      if (!shift) return;
      if (isDeposed(shift)) broken(`a deposed replica began ${describe(effect)}`);
      if (now.at > away.at && now.at < away.until) broken(`${describe(effect)} began with the database away`);
    },
    incident({ kind, where }) {
      const node = kind === "lose" && /^before \d+ fence (.+)/.exec(where)?.[1];
      if (node) missed.add(node);
    },
    outage: ({ node }) => missed.add(node),
    effect(entry) {
      const { by, effect } = entry;
      const shift = now.shifts.get(by);
      if (!shift || !tookEffect(entry)) return;
      const { lock } = now.state;
      if (lock && lock !== shift.run) broken(`${describe(effect)} while another run held the cluster`);
      if (effect.type === "fence" || isLockWrite(effect)) return;
      if (effect.type === "job" && isDeposed(shift, acting) && !missed.has(effect.node)) {
        broken(`a deposed replica's ${describe(effect)} started after its successor was at work`);
      }
      if (!isDeposed(shift)) acting.set(shift.run, shift.epoch);
    },
  };
}
