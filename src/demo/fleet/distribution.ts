import type { Access } from "../../hosts/access.ts";
import type { ApiRequest } from "../../kube/api.ts";
import type { Route } from "./api-reads.ts";
import type { Program } from "./jobs/program.ts";
import type { Line } from "./line.ts";
import type { Answer } from "./queries.ts";
import type { ClusterSpec } from "./spec.ts";
import type { World } from "./world.ts";

/** What a simulated cluster has in place of kubeadm's, or besides. Each entry is tried before kubeadm's own. */
export interface Distribution {
  /** What the `detect` query answers. */
  name: string;
  /** Its control plane runs inside the kubelet's process, so the API shows no pods for it. */
  embedded?: boolean;
  /** Takes the place of kubeadm's `populate`, which it may call. */
  populate?(world: World, spec: ClusterSpec): void;
  /** By the kind of query. */
  answers?: Record<string, Answer>;
  /** By the kind of job. */
  programs?: Record<string, Program>;
  routes?: Partial<Record<ApiRequest["method"], Route[]>>;
  /** The text of a file on its release mirror, by its path there. */
  mirror?(path: string): string | undefined;
  /** For a cluster that another one manages. */
  managed?(line: Line): Access["managed"];
  /** Its own controllers. Called after every event, again and again until the store stops changing. */
  settle?(world: World, apiUp: boolean): void;
}
