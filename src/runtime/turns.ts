/**
 * Runs `work` one turn at a time, each after `rest`. All who call during a turn or a rest share the next turn, so none
 * gets an answer older than its call.
 */
export function inTurns<T>(work: () => Promise<T>, rest?: () => Promise<void>): () => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<T> | undefined;

  async function turn(before: Promise<unknown>): Promise<T> {
    try {
      await before;
      await rest?.();
    } finally {
      next = undefined;
    }
    return work();
  }

  return () => {
    if (next) return next;
    next = turn(last);
    last = next.catch(() => undefined);
    return next;
  };
}
