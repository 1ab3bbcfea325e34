export const minor = (version: string) => Number(version.split(".")[1]);

export const tookEffect = ({ outcome }) => /^(2\d\d|started|done)$/.test(outcome);

export const isLockWrite = ({ path }) => !!path?.includes("/leases");

export const patchedNode = ({ type, path }) => (type === "api" ? /^\/api\/v1\/nodes\/(.+)/.exec(path)?.[1] : undefined);

export const isUntainting = ({ body }) =>
  body?.spec?.unschedulable === undefined && !!body?.spec?.taints?.every(({ key }) => !key.startsWith("upkeel/"));

export const evictedPod = ({ path }) => /\/pods\/(.+)\/eviction$/.exec(path ?? "")?.[1];

export const describe = ({ type, kind, node, method, path }) =>
  type === "api" ? `${method} ${path}` : `${kind ?? type} on ${node}`;

/** What all judges need to know of the history so far. */
export function scene() {
  const outages = [];
  const now = {
    at: 0,
    state: undefined,
    /** By caller: the run, epoch and plan that it works under. */
    shifts: new Map(),
    /** The nodes that someone else has cordoned. */
    cordons: new Set(),
    /** Whether a restore has begun to stop the cluster. */
    restored: false,
    node: (name) => now.state.nodes.find((node) => node.name === name),
    /** The nodes, or "the API", that were out through no doing of the bot's, now or within the time given. */
    disturbed: (withinMs = 0) => outages.filter(({ until }) => now.at <= until + withinMs).map(({ node }) => node),
  };
  const advance = {
    state: ({ state }) => Object.assign(now, { state }),
    shift: (shift) => now.shifts.set(shift.by, shift),
    outage: (outage) => outages.push(outage),
    fault({ name, node }) {
      if (name === "cordon") now.cordons.add(node);
      if (name === "uncordon") now.cordons.delete(node);
    },
    effect({ effect, outcome }) {
      now.restored ||= effect.kind === "stop-node" && outcome === "started";
    },
  };
  return { now, advance };
}
