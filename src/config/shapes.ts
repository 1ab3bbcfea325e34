import { z } from "zod";
import { nearest } from "../runtime/nearest.ts";

/** A value as it appears in a message. */
export const quoted = (typed: string): string => JSON.stringify(typed.length > 60 ? `${typed.slice(0, 60)}…` : typed);

export const didYouMean = (typed: string, choices: readonly string[]): string =>
  `Did you mean "${nearest(typed, choices)}"?`;

/** What a value's reader returns in place of the value, when the text is not one. */
export class Problem {
  constructor(readonly message: string) {}
}

function mismatch(input: unknown, wanted: string): string {
  if (input === undefined) return `This is missing or empty. It needs ${wanted}.`;
  const found = Array.isArray(input) ? "a list" : typeof input === "object" ? "a section" : "a single value";
  return `This needs ${wanted}, not ${found}.`;
}

export type Keywords = z.core.JSONSchema.BaseSchema;

/** What the JSON Schema says of each single value. */
export const keywordsOf = new WeakMap<z.core.$ZodType, Keywords>();

/** A single value. `read` returns undefined when all there is to say is what was `wanted`. */
export function value<T>(wanted: string, read: (typed: string) => T | Problem | undefined, keywords?: Keywords) {
  const text = z.string({ error: ({ input }) => mismatch(input, wanted) });
  keywordsOf.set(text, { description: wanted, ...keywords });
  return text.transform((typed, context): T => {
    const result = read(typed) ?? new Problem(`${quoted(typed)} is not ${wanted}.`);
    if (!(result instanceof Problem)) return result;
    context.addIssue(result.message);
    return z.NEVER;
  });
}

/** A section with fixed keys. An empty one is read as one with no keys. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const keys = Object.keys(shape);
  const error: z.core.$ZodErrorMap = (issue) =>
    issue.code === "unrecognized_keys"
      ? `Unknown key. ${didYouMean(issue.keys[0] ?? "", keys)} The keys here are ${keys.join(", ")}.`
      : mismatch(issue.input, `a section of "key: value" lines (${keys.join(", ")})`);
  return z.preprocess((input) => input ?? {}, z.strictObject(shape, { error }));
}

/** A section whose keys are names. */
export const named = <Item extends z.ZodType>(name: z.ZodType<string, string>, item: Item, wanted: string) =>
  z.record(name, item, {
    error: (issue) => (issue.code === "invalid_key" ? issue.issues[0]?.message : mismatch(issue.input, wanted)),
  });

/** A list, which may also be written as its only item, or as `a, b` with no brackets. */
export function list<Item extends z.ZodType>(item: Item, wanted: string, max: number) {
  const toList = (input: unknown) => {
    if (typeof input === "string") return input.split(",").map((part) => part.trim());
    return input === undefined || Array.isArray(input) ? input : [input];
  };
  const items = z.array(item, { error: ({ input }) => mismatch(input, wanted) });
  return z.preprocess(toList, items.max(max, `This list is over the limit of ${max} items.`));
}
