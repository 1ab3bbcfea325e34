import type { Scalar, YAMLError, YAMLMap } from "yaml";
import { type Alias, isAlias, isMap, isScalar, isSeq, LineCounter, type Node, parseDocument, visit } from "yaml";
import type { z } from "zod";
import { UpkeelError } from "../runtime/errors.ts";

export const MAX_BYTES = 1024 * 1024;
const MAX_VALUES = 200_000;
const MAX_VALUE_LENGTH = 10_000;
const MAX_DEPTH = 20;

export type Path = readonly PropertyKey[];

export interface Place {
  line: number;
  inside: Map<PropertyKey, Place>;
}

/** Every scalar stays the text that was typed, so `1.30` is not 1.3. An empty value is undefined. */
interface Entry extends Place {
  data: unknown;
  inside: Map<PropertyKey, Entry>;
}

export const ID_ADVICE = {
  channel: "In Slack, open the channel's details: its ID, such as C0123456789, is at the bottom.",
  person: "In Slack, open the profile or user group and choose Copy member ID or Copy group ID.",
};

const IPV6_ADVICE = 'Brackets make a list. Put an IPv6 address with brackets in quotes: "[2001:db8::1]:22".';

export function configError(file: string, line: number, path: Path, problem: string): UpkeelError {
  const key = path.map((part) => (typeof part === "number" ? `[${part}]` : `.${String(part)}`)).join("");
  return new UpkeelError("bad-config", `${file}:${line}: ${key ? `${key.replace(/^\./, "")}: ` : ""}${problem}`);
}

/** The line of a key, or of the nearest section around it that the file has. */
const lineOf = (root: Place, path: Path): number =>
  path.reduce((place, part) => place.inside.get(part) ?? (typeof part === "number" ? place : leaf(place)), root).line;

const leaf = ({ line }: Place): Place => ({ line, inside: new Map() });

/** The parser's messages speak of YAML's grammar. These name the slip. None repeats a value, which may be secret. */
function syntaxProblem(error: YAMLError, line: string): string {
  if (error.code === "TAB_AS_INDENT" || /^ *\t/.test(line)) return "This line is indented with a tab. Use spaces.";
  if (error.code === "RESOURCE_EXHAUSTION") return `The nesting is over the limit of ${MAX_DEPTH} levels.`;
  if (line.startsWith("```")) return "This is a Markdown code fence. Remove the lines with ```.";
  if (error.code === "MULTIPLE_DOCS") return "A second YAML document starts here. Remove the --- line.";
  if (error.code === "TAG_RESOLVE_FAILED") return "YAML tags (words that start with !) are not supported.";
  if (/[\s[,]@\w/.test(line)) return `An @name cannot be used: upkeel needs the ID. ${ID_ADVICE.person}`;
  if (/[[,] ?#\w/.test(line)) return `A #name cannot be used: upkeel needs the ID. ${ID_ADVICE.channel}`;
  if (/\[[\da-f]*:[\da-f:.]+\]/i.test(line)) return IPV6_ADVICE;
  if (/[“”‘’]/.test(line)) return 'This line has curly quotes. Use straight ones (").';
  if (/^\s*[a-z]+:[^\s/]/i.test(line)) return "Put a space after the colon.";
  return `This is not valid YAML: ${error.message}. Check the indentation, quotes and brackets here and just above.`;
}

/** Reads YAML into plain data and the line of each key, with anchors and merge keys expanded. */
export function readDocument(saved: string, file: string): Place & { data: unknown } {
  if (saved.includes("\0")) throw configError(file, 1, [], "This is not UTF-8 text, perhaps UTF-16. Save it as UTF-8.");
  // Text pasted from a web page or a chat is often indented with no-break spaces.
  const text = saved
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n")
    .replaceAll("\u00A0", " ");
  const lineCounter = new LineCounter();
  // Duplicates are found below: the parser's check is quadratic, and takes 1.3 and 1.30 for one key.
  const document = parseDocument(text, { lineCounter, schema: "failsafe", uniqueKeys: false, prettyErrors: false });
  const lineAt = (node: Node) => lineCounter.linePos(node.range?.[0] ?? 0).line;

  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const { line } = lineCounter.linePos(error.pos[0]);
    throw configError(file, line, [], syntaxProblem(error, text.split("\n")[line - 1]?.slice(0, 500) ?? ""));
  }

  const anchors = new Map<string, Node>();
  const targets = new Map<Alias, Node | undefined>();
  visit(document, {
    Alias: (_, alias) => void targets.set(alias, anchors.get(alias.source)),
    Value: (_, node) => void (node.anchor && anchors.set(node.anchor, node)),
  });

  function scalar(node: Scalar, line: number, path: Path): string | undefined {
    const typed = String(node.value ?? "").trim();
    const fail = (problem: string) => configError(file, line, path, problem);
    if (typed.length > MAX_VALUE_LENGTH) throw fail(`This is longer than the limit of ${MAX_VALUE_LENGTH} characters.`);
    if (typed.includes("\uFFFD")) throw fail("This is not UTF-8 text. Save the file as UTF-8.");
    if (node.type !== "PLAIN") return typed;
    // To YAML, `channel: #ops` is an empty value and a comment. Taken as left out, it would quietly get the default.
    const start = node.range?.[0] ?? 0;
    if (typed === "") return /^[ \t]*(#[^\s#]+)/.exec(text.slice(start, start + 100))?.[1];
    return /^(~|null)$/i.test(typed) ? undefined : typed.replace(/^[“”„‘’](.*)[“”‘’]$/, "$1");
  }

  function mapping(node: YAMLMap, path: Path, depth: number): Entry["inside"] {
    const own: Entry["inside"] = new Map();
    for (const pair of node.items) {
      const line = lineAt(isScalar(pair.key) ? pair.key : node);
      const key = read(pair.key, line, path, depth).data;
      if (Array.isArray(key)) throw configError(file, line, path, IPV6_ADVICE);
      if (typeof key !== "string" || key === "__proto__") throw configError(file, line, path, "This cannot be a key.");
      const first = own.get(key);
      if (first) throw configError(file, line, [...path, key], `This key is already set on line ${first.line}.`);
      own.set(key, read(pair.value, line, key === "<<" ? path : [...path, key], depth));
    }
    const merged = own.get("<<");
    own.delete("<<");
    for (const base of !merged ? [] : Array.isArray(merged.data) ? merged.inside.values() : [merged]) {
      if (typeof base.data !== "object" || Array.isArray(base.data)) {
        throw configError(file, base.line, path, "<< takes a section's anchor, as in <<: *defaults.");
      }
      for (const [key, entry] of base.inside) if (!own.has(key)) own.set(key, entry);
    }
    return own;
  }

  let values = 0;
  function read(node: unknown, line: number, path: Path, depth: number): Entry {
    if (++values > MAX_VALUES || depth > MAX_DEPTH) {
      const limit = depth > MAX_DEPTH ? `${MAX_DEPTH} levels` : `${MAX_VALUES} keys and values`;
      throw configError(file, line, path.slice(0, 3), `With aliases expanded, the file is over the limit of ${limit}.`);
    }
    if (isAlias(node)) {
      const target = targets.get(node);
      if (!target) throw configError(file, line, path, `No anchor &${node.source} is set above this line.`);
      return read(target, line, path, depth + 1);
    }
    if (isMap(node)) {
      const inside = mapping(node, path, depth + 1);
      return { line, inside, data: Object.fromEntries([...inside].map(([key, entry]) => [key, entry.data])) };
    }
    if (isSeq<Node>(node)) {
      const items = node.items.map((item, index) => read(item, lineAt(item), [...path, index], depth + 1));
      return { line, inside: new Map(items.entries()), data: items.map((item) => item.data) };
    }
    return { line, inside: new Map(), data: isScalar(node) ? scalar(node, line, path) : undefined };
  }
  return read(document.contents, 1, [], 0);
}

/** As in Compose, top-level keys that start with `x-` are a place for anchors. */
export function withoutExtensions(data: unknown): unknown {
  if (!(data instanceof Object) || Array.isArray(data)) return data;
  return Object.fromEntries(Object.entries(data).filter(([key]) => !key.startsWith("x-")));
}

/** An unknown key comes first, because a misspelt key also shows up as a missing one. */
export function firstFault(issues: z.core.$ZodIssue[], document: Place, file: string): UpkeelError {
  const faults = issues.map((issue) => {
    const unknown = issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
    const path = [...issue.path, ...unknown];
    return { path, line: lineOf(document, path), message: issue.message, rank: unknown.length ? 0 : 1 };
  });
  const first = faults.reduce((a, b) => ((b.rank - a.rank || b.line - a.line) < 0 ? b : a));
  return configError(file, first.line, first.path, first.message);
}
