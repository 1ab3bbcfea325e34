import { z } from "zod";
import { type Selector, selectorOf } from "../facts/labels.ts";
import type { NodeTerms } from "../facts/needs.ts";

const requirements = z
  .array(
    z.object({
      key: z.string(),
      operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]),
      values: z.array(z.string()).default([]),
    }),
  )
  .default([]);

export const labelSelector = z
  .object({ matchLabels: z.record(z.string(), z.string()).default({}), matchExpressions: requirements })
  .transform(({ matchLabels, matchExpressions }): Selector => [...matchExpressions, ...selectorOf(matchLabels)]);

/** Unlike an empty label selector, an empty term selects nothing. */
export const nodeSelector = z
  .object({ nodeSelectorTerms: z.array(z.object({ matchExpressions: requirements, matchFields: requirements })) })
  .transform(
    ({ nodeSelectorTerms }): NodeTerms =>
      nodeSelectorTerms.map((term) => [...term.matchExpressions, ...term.matchFields]).filter((term) => term.length),
  );
