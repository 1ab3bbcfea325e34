import type { Finding } from "../checks/finding.ts";
import type { Address, ClusterConfig } from "../config/config.ts";
import type { Handlers } from "../engine/handler.ts";
import type { ClusterFacts } from "../facts/cluster.ts";
import type { NodeFacts } from "../facts/node.ts";
import type { WantedVersion } from "../facts/version.ts";
import type { Access } from "../hosts/access.ts";
import type { Host } from "../hosts/host.ts";
import type { NodeProbes } from "../hosts/kubelet.ts";
import type { KubeApi } from "../kube/api.ts";
import type { Plan } from "../planning/plan.ts";
import type { Execution } from "../planning/progress.ts";
import type { Rollback } from "../planning/rollback.ts";
import type { Clock } from "../runtime/clock.ts";
import type { Site } from "../steps/site.ts";

export type Occasion = "start" | "resume" | "retry";

/** A plan, with the distribution's own findings. The checks that all distributions share are run on `facts`. */
export interface Proposal {
  plan: Plan;
  facts: ClusterFacts;
  /** Still being worked out, side by side with the shared checks. It never rejects. */
  findings: Promise<Finding[]>;
  /** Each API server by itself, by node. */
  apiServers: ReadonlyMap<string, KubeApi>;
}

/** One cluster, as its distribution sees it. */
export interface Driver {
  api: KubeApi;
  propose(version: WantedVersion): Promise<Proposal>;
  /** The same plan for the cluster as it is now. */
  revise(upgrade: Execution, occasion: Occasion): Promise<Proposal>;
  rollbacks(key: string, history: readonly Execution[], confirmedOff: readonly string[]): Promise<Rollback[]>;
  release(history: readonly Execution[]): Plan;
  recover(): Promise<{ key: string; plan: Plan }>;
  /** The staging of a plan alone, which takes no lock, and the plan that clears it away again. */
  rehearsal(plan: Plan): { staging: Plan; cleanUp: Plan };
  /** The machines that a plan works on, by node. It takes no API to find them. */
  hosts(plan: Plan): ReadonlyMap<string, Host>;
  /** Where upkeel logs in to a node, if it ever does. */
  loginTo?(node: NodeFacts): Address | undefined;
  /** The newest release of a minor that this cluster can get. */
  newest?(minor: number): Promise<string | undefined>;
  /** For a node whose kubelet is not the unit `kubelet`. */
  probes?(plan: Plan, node: string): NodeProbes;
  handlers(site: Site, plan: Plan): Handlers;
}

export type OpenDriver = (config: ClusterConfig, access: Access, clock: Clock) => Driver;
