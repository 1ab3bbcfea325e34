import type { z } from "zod";
import type { Rate } from "../rate-limits.ts";
import { parseOrRefuse } from "../refusal.ts";

interface Method {
  rate: Rate;
  call(args: unknown): object;
}

export type Methods = Record<string, Method>;

export const method = <T>(rate: Rate, schema: z.ZodType<T>, answer: (args: T) => object): Method => ({
  rate,
  call: (args) => answer(parseOrRefuse(schema, args, "invalid_arguments")),
});
