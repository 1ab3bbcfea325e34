import type { Json } from "../../planning/plan.ts";

export type Path = readonly (string | number)[];

/** One text in an object. `undefined` is a key that is not there. */
export interface Edit {
  path: Path;
  from: string | undefined;
  to: string | undefined;
}

export function leavesIn(value: Json, path: Path = []): [Path, string | number][] {
  if (typeof value === "string" || typeof value === "number") return [[path, value]];
  if (Array.isArray(value)) return value.flatMap((item, index) => leavesIn(item, [...path, index]));
  return Object.entries(value ?? {}).flatMap(([key, item]) => leavesIn(item, [...path, key]));
}

const fieldsOf = (value: Json | undefined): Record<string, Json> =>
  value && typeof value === "object" && !Array.isArray(value) ? value : {};

function withText(value: Json | undefined, [key, ...rest]: Path, text: string | undefined): Json | undefined {
  if (key === undefined) return text;
  if (Array.isArray(value)) return value.map((item, at) => (at === key ? (withText(item, rest, text) ?? item) : item));
  const { [key]: present, ...others } = fieldsOf(value);
  const next = withText(present, rest, text);
  if (next !== undefined) return { ...fieldsOf(value), [key]: next };
  // v1beta2 refuses an empty `metadata`.
  return Object.keys(others).length ? others : undefined;
}

export const edited = (object: Json, edits: readonly Edit[]): Json =>
  edits.reduce<Json>((value, { path, to }) => withText(value, path, to) ?? {}, object);

/** A JSON merge patch. It can only replace a list whole, so `known` has to hold each list that an edit is in. */
export function mergePatch(known: Json, edits: readonly Edit[]): Record<string, Json> {
  function part(after: Json | undefined, paths: Path[]): Json {
    if (Array.isArray(after) || paths.some(({ length }) => !length)) return after ?? null;
    const keys = [...new Set(paths.map(([key]) => String(key)))];
    const below = (key: string): Path[] => paths.filter(([first]) => first === key).map((path) => path.slice(1));
    return Object.fromEntries(keys.map((key) => [key, part(fieldsOf(after)[key], below(key))]));
  }
  const paths = edits.map(({ path }) => path);
  return fieldsOf(part(edited(known, edits), paths));
}

export function describePath(path: Path): string {
  const keys = path.map((key) => (typeof key === "number" || /[./]/.test(key) ? `[${key}]` : `.${key}`));
  return keys.join("").replace(/^\./, "");
}

/** An image's URL may be signed. */
export const shown = (text = "(none)"): string => text.replace(/\?.*/, "?…");

export const describeEdit = ({ path, from, to }: Edit): string =>
  `${describePath(path)}: ${shown(from)} → ${shown(to)}`;
