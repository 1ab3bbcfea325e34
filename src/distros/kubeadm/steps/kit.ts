import { z } from "zod";
import type { StepContext } from "../../../engine/handler.ts";
import type { Host } from "../../../hosts/host.ts";
import type { Layout } from "../../../hosts/layout.ts";
import type { Releases } from "../../../hosts/releases.ts";
import type { Site } from "../../../steps/site.ts";
import type { Basis, PlannedNode } from "../basis.ts";
import type { Jobs } from "../node/upgrade.ts";

/** What kubeadm's handlers work with. */
export interface Kit {
  site: Site;
  basis: Basis;
  layout: Layout;
  jobs: Jobs;
  releases: Releases;
  etcdHosts: Host[];
  /** The node that a step is about. */
  node(context: StepContext): PlannedNode;
}

export const versionOf = ({ step }: StepContext): string => z.string().parse(step.params.version);
