import { z } from "zod";
import { planSchema } from "../../planning/plan.ts";
import { plannedHook } from "../../steps/hooks/planned.ts";
import { basisReader } from "../rollout/basis.ts";
import type { Group } from "./groups.ts";

/** What it takes to put a group back. Templates are named and never copied here, since they may hold secrets. */
export const standingSchema = z.object({
  kind: z.string(),
  name: z.string(),
  version: z.string(),
  template: z.string(),
  bootstrap: z.string().optional(),
});

export type Standing = z.infer<typeof standingSchema>;

export const standingOf = ({ kind, name, version, template, bootstrap }: Group): Standing => ({
  ...{ kind, name, version },
  template: template.name,
  ...(bootstrap && { bootstrap: bootstrap.name }),
});

const plannedGroup = standingSchema.extend({
  controlPlane: z.boolean(),
  managed: z.boolean(),
  syncedBy: z.string().optional(),
  replicas: z.number(),
  /** The oldest version that it or one of its machines had before the run. */
  behind: z.string(),
  /** Its nodes, as of the last inspection, with their versions. */
  nodes: z.array(z.tuple([z.string(), z.string()])),
});

export type PlannedGroup = z.infer<typeof plannedGroup>;

/** All that the plans of one run are made from. */
export const basisSchema = z.object({
  cluster: planSchema.shape.cluster,
  /** The UID of the Cluster object. */
  uid: z.string(),
  from: z.string(),
  to: z.string(),
  /** The versions that every group is brought to, in turn. */
  route: z.array(z.string()),
  /** The control plane, then the MachineDeployments in the order of their upgrade. */
  groups: z.array(plannedGroup),
  /** Set with a ClusterClass. */
  topology: z.object({ syncedBy: z.string().optional() }).optional(),
  /** The control plane's nodes at approval. The run itself replaces them, so only a change in their number counts. */
  controlPlanes: z.array(z.string()),
  /** As at approval too. Those that the run makes are not news. */
  workers: z.array(z.string()),
  rules: planSchema.shape.rules,
  hooks: z.array(plannedHook),
  /** The last record, for a run that was read back from the management cluster. */
  recovered: z.array(standingSchema).optional(),
});

export type Basis = z.infer<typeof basisSchema>;

export const basisOf = basisReader(basisSchema);
