import { z } from "zod";
import type { StepContext } from "../../../engine/handler.ts";
import type { Layout } from "../../../hosts/layout.ts";
import type { Mirror } from "../../../hosts/mirror.ts";
import type { Site } from "../../../steps/site.ts";
import type { Basis, PlannedNode } from "../basis.ts";

/** What the handlers of RKE2 and k3s work with. */
export interface Kit {
  site: Site;
  basis: Basis;
  layout: Layout;
  mirror: Mirror;
  /** The node that a step is about. */
  node(context: StepContext): PlannedNode;
}

export const textOf = ({ step }: StepContext, param: string): string => z.string().parse(step.params[param]);

export const versionOf = (context: StepContext): string => textOf(context, "version");

export const roundOf = ({ step }: StepContext): number => z.number().parse(step.params.round);
