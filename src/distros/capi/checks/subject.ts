import { isOlder } from "../../../facts/version.ts";
import type { KubeApi } from "../../../kube/api.ts";
import type { Basis } from "../basis.ts";
import type { Group } from "../groups.ts";
import { byName, tally } from "../machines.ts";
import { groupsOf, type Management } from "../management.ts";
import type { Sight } from "../propose.ts";

export interface CapiSubject extends Sight {
  basis: Basis;
  management: Management;
  /** The workload cluster's. */
  api: KubeApi;
  resolve(host: string): Promise<string[]>;
}

/** The groups whose machines the run has yet to have replaced. */
export function replacedIn({ managed, facts, basis }: CapiSubject): Group[] {
  const nodes = byName(facts.nodes);
  return groupsOf(managed).filter(
    (group) => isOlder(group.version, basis.to) || tally(group, nodes, basis.to, "up").old.length,
  );
}
