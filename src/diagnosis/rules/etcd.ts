import { type Rule, STALLS } from "../rule.ts";

export const ETCD_RULES: Rule[] = [
  {
    kind: "etcd-nospace",
    summary: "etcd has reached its size quota and refuses writes",
    fix: "Compact to the current revision, run `etcdctl defrag` on one member at a time, then `etcdctl alarm disarm`. Raise --quota-backend-bytes if the live data is near the quota.",
    retry: "after-fix",
    signs: [
      { cues: ["database space exceeded", "etcdserver: no space"] },
      {
        cues: ["NOSPACE"],
        with: /alarm.{0,80}NOSPACE|NOSPACE.{0,80}alarm/i,
        unless: /disarm|deactivat|exclude=|excluded/i,
      },
    ],
  },
  {
    kind: "etcd-downgrade-refused",
    summary: "This etcd is older than the data or the cluster that it is started on",
    fix: "Put the newer version back. To return to the older one, restore a snapshot that was taken under it.",
    retry: "no",
    signs: [
      { cues: ["invalid downgrade", "cluster cannot be downgraded", "lower than determined cluster version"] },
      { cues: ["downgrades are not supported", "cannot downgrade storage"], near: /etcd|schema|storage/i },
    ],
  },
  {
    kind: "etcd-too-many-learners",
    summary:
      "etcd counts more learners than it allows; on the way to 3.6 these are voters whose promotion 3.5 never saved",
    fix: "Before 3.6, take every member to etcd 3.5.26 or later, which repairs the record. If a member was joining, wait for the learner in `etcdctl member list` to be promoted, or remove it.",
    retry: "after-fix",
    signs: [{ cues: ["membership: too many learner members"] }, { cues: ["too many learner members"], passing: true }],
    explains: [...STALLS, "etcd-quorum-lost"],
    recovery: [{ cues: ["etcd member was added", "promoted as a voting member"] }],
  },
  {
    kind: "etcd-v2-data-refused",
    summary: "etcd 3.6 will not start while keys remain in the old v2 store",
    fix: "Go back to 3.5, delete the v2 keys and drop --enable-v2, and let each member write a new snapshot. Upgrade once `etcdutl check v2store` passes on all of them.",
    retry: "after-fix",
    signs: [{ cues: ["illegal v2store content", "disallowed custom content in v2store"] }],
  },
  {
    kind: "etcd-quorum-lost",
    summary: "etcd cannot commit writes, most likely because a majority of its members is down or out of reach",
    fix: "Bring the missing members back, and check port 2380 between them. Only if they are gone for good, restore a snapshot or reset one survivor to a cluster of one, and rejoin the others.",
    retry: "after-fix",
    explains: STALLS,
    normalIfBrief: true,
    signs: [
      { cues: ["failed to publish local member", "publish error: etcdserver", "etcdserver: no leader"], passing: true },
      { cues: ["RAFT NO LEADER", "since quorum is not active", "is starting a new election"], passing: true },
      {
        cues: ["failed to commit proposal", "etcdserver: unhealthy cluster", "not enough started members"],
        passing: true,
      },
      { cues: ["lost quorum", "quorum lost", "loss of quorum"], with: /etcd/i, passing: true },
    ],
    recovery: [
      { cues: ["elected leader", "became leader at term", "published local member", "ready to serve client requests"] },
      { cues: ["etcd data store connection OK"] },
    ],
  },
];
