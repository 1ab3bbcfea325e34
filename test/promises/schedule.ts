/** A schedule is plain data: a cluster, what people mean to do with it, and what goes wrong where. */

export const SHAPES = {
  small: { controlPlanes: 1, workers: 1, maxUnavailable: 1 },
  plain: { controlPlanes: 1, workers: 2, maxUnavailable: 1 },
  wide: { controlPlanes: 1, workers: 4, maxUnavailable: 2 },
  stacked: { controlPlanes: 3, workers: 2, maxUnavailable: 1 },
};

export const JUMPS = {
  patch: { from: "v1.29.4", to: "v1.29.9" },
  minor: { from: "v1.29.4", to: "v1.30.9" },
  twoMinors: { from: "v1.29.4", to: "v1.31.2" },
  // Further than a kubelet may lag, so kubelets are swapped twice.
  fourMinors: { from: "v1.29.4", to: "v1.33.1" },
};

/** `trouble` is there from the start. People take the `way` at the first `occasion`, or else after the run succeeded. */
export const STORIES = {
  upgrade: {},
  retry: { trouble: "kubelet" },
  cleanUp: { trouble: "staging", occasion: "failed", way: "clean-up" },
  abandon: { trouble: "kubelet", occasion: "failed", way: "abandon" },
  revertFailure: { trouble: "kubelet", occasion: "failed", way: "revert" },
  restoreFailure: { trouble: "kubelet", occasion: "failed", way: "restore" },
  revertPause: { occasion: "paused", way: "revert" },
  restorePause: { occasion: "paused", way: "restore" },
  revertSuccess: { occasion: "succeeded", way: "revert" },
  restoreSuccess: { occasion: "succeeded", way: "restore" },
};

/** One seed in this many goes through the real Runs, worker, database and Slack sender. */
export const REAL_EVERY = 100;

const INCIDENTS = {
  kill: 8,
  lose: 5,
  freeze: 4,
  "database-away": 2,
  reboot: 2,
  "node-away": 2,
  "api-away": 2,
  pause: 2,
  cordon: 2,
  "scratch-data": 1,
  rival: 2,
};
const REAL_INCIDENTS = { ...INCIDENTS, "repeat-clicks": 5, "slack-away": 5 };

/** mulberry32 */
export function randomOf(seed: number) {
  let state = seed;
  function next() {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }
  const pick = (items) => items[Math.floor(next() * items.length)];
  const weighted = (weights) => pick(Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name)));
  return { next, pick, weighted };
}

export const nodeNames = ({ controlPlanes, workers }) => [
  ...Array.from({ length: controlPlanes }, (_, index) => `cp${index + 1}`),
  ...Array.from({ length: workers }, (_, index) => `w${index + 1}`),
];

export const scheduleWith = ({ shape = "small", jump = "minor", story = "upgrade", ...rest }) => ({
  layer: "memory",
  troubled: "w1",
  incidents: [],
  name: `${story} of a ${shape} cluster, ${jump}`,
  ...SHAPES[shape],
  ...JUMPS[jump],
  ...STORIES[story],
  ...rest,
});

export function scheduleOf(seed: number) {
  const { next, pick, weighted } = randomOf(seed);
  const layer = seed % REAL_EVERY === 0 ? "real" : "memory";
  const shape = weighted({ small: 3, plain: 3, wide: 2, stacked: 3 });
  const story = pick(Object.keys(STORIES));
  const { way, occasion } = STORIES[story];
  const jump = weighted({ patch: way === "restore" ? 0 : 12, minor: 12, twoMinors: 3, fourMinors: 1 });
  const nodes = nodeNames(SHAPES[shape]);
  const incident = (kind, leg = way && next() < 0.5 ? "way-back" : "upgrade") => ({
    kind,
    leg,
    on: pick(layer === "real" ? ["any", "cluster", "move"] : ["any", "cluster"]),
    share: next(),
    node: pick(nodes),
    // Mostly seconds, and now and then longer than any step's patience.
    forMs: Math.round(5000 * 100 ** next()),
  });
  const kinds = Array.from({ length: 2 + Math.floor(next() * 6) }, () =>
    weighted(layer === "real" ? REAL_INCIDENTS : INCIDENTS),
  );
  return scheduleWith({
    ...{ shape, jump, story, layer, troubled: pick(nodes) },
    cordoned: next() < 0.15 && SHAPES[shape].workers > 2 ? pick(nodes) : undefined,
    incidents: [
      ...kinds.map((kind) => incident(kind)),
      ...(occasion === "paused" ? [incident("pause", "upgrade")] : []),
    ],
  });
}
