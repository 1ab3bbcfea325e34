import { readStorage } from "../kube/storage.ts";
import type { Check } from "./check.ts";
import { finding } from "./finding.ts";
import type { Subject } from "./subject.ts";

export const storage: Check<Subject> = {
  about: "Rook, Longhorn and CloudNativePG",
  finds: {
    "stateful-operators": "Rook, Longhorn or CloudNativePG has data in the cluster, so nodes go one at a time.",
    "storage-unhealthy": "Ceph, a Longhorn volume or a CloudNativePG cluster is not healthy before the run.",
  },
  async run({ api, drained }) {
    if (!drained.size) return [];
    const { operators, troubles } = await readStorage(api);
    const worstFirst = troubles.toSorted((a, b) => b.level - a.level).map(({ text }) => text);
    return [
      ...finding("stateful-operators", "note", operators, (names) => ({
        summary: `Nodes go one at a time, since two could hold all the copies of data kept by ${names}. Each waits until the copies are whole again.`,
        fix: "Allow time in the window for rebuilding.",
      })),
      ...finding("storage-unhealthy", "warning", worstFirst, (names) => ({
        summary: `Storage is not healthy now: ${names}. The run waits only for what gets worse, and a drain may take the last good copy offline.`,
        fix: "Mend this before the window.",
      })),
    ];
  },
};
