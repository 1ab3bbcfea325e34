import type { z } from "zod";

/** What Slack answers with `ok: false`. `code` is Slack's own name for the error. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    readonly detail = "",
  ) {
    super(detail ? `${code}: ${detail}` : code);
  }
}

export function parseOrRefuse<T>(schema: z.ZodType<T>, input: unknown, code: string): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  throw new Refusal(code, result.error.issues.map((issue) => `/${issue.path.join("/")}: ${issue.message}`).join("; "));
}
