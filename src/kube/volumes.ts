import { z } from "zod";
import type { NodeTerms } from "../facts/needs.ts";
import type { KubeApi } from "./api.ts";
import { list } from "./calls.ts";
import { nodeSelector } from "./selectors.ts";

const volume = z
  .object({
    spec: z.object({
      claimRef: z.object({ namespace: z.string(), name: z.string() }).partial().optional(),
      nodeAffinity: z.object({ required: nodeSelector.optional() }).optional(),
    }),
    status: z.object({ phase: z.string().optional() }),
  })
  .transform(({ spec: { claimRef, nodeAffinity }, status }): [string, NodeTerms][] =>
    // A released volume still names its claim, which may have been made again and bound to another.
    status.phase === "Bound" && claimRef && nodeAffinity?.required
      ? [[`${claimRef.namespace}/${claimRef.name}`, nodeAffinity.required]]
      : [],
  );

/** By `namespace/claim`, the nodes that can reach a volume, for those that not every node can. */
export const listVolumeReach = async (api: KubeApi): Promise<Map<string, NodeTerms>> =>
  new Map((await list(api, "/api/v1/persistentvolumes", volume)).flat());
