import type { EventEmitter } from "node:events";
import { createInterface, type Interface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import type { OpenCluster } from "../inspect/cluster.ts";
import type { Clock } from "../runtime/clock.ts";

/** All that a command takes from its process. */
export interface Terminal {
  env: Record<string, string | undefined>;
  stdin: Readable & { isTTY?: boolean };
  stdout: Writable & { isTTY?: boolean };
  stderr: Writable;
  /** Emits `SIGINT`, `SIGTERM`, `SIGHUP` and `unhandledRejection`. */
  signals: EventEmitter;
  clock: Clock;
  /** Asynchronous, so that a command that contacts no cluster need not load that code. */
  clusterOpener(): Promise<OpenCluster>;
}

export const DEFAULT_CONFIG = "./upkeel.yaml";

/** What every command may be given. */
export interface Options {
  config: string;
  json?: boolean;
}

/** What can move the cursor, retitle the window or reverse the text that follows. */
const CONTROLS = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;

/** A line break within a line is indented, so that text from a node cannot pass for upkeel's own. */
export function print(stream: Writable, lines: readonly string[]): void {
  const plain = lines.map((line) => stripVTControlCharacters(line).replace(CONTROLS, "").replaceAll("\n", "\n    "));
  stream.write(plain.map((line) => `${line}\n`).join(""));
}

/** The result of a command: the value with `--json`, and else the lines. */
export function report({ stdout }: Terminal, { json }: Options, value: unknown, lines: readonly string[]): void {
  const escaped = (control: string) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
  if (json) stdout.write(`${JSON.stringify(value, null, 2).replace(CONTROLS, escaped)}\n`);
  else print(stdout, lines);
}

/** Progress and questions make way for the result when that is JSON. */
export const commentary = ({ stdout, stderr }: Terminal, { json }: Options): Writable => (json ? stderr : stdout);

/** The line typed, or undefined at the end of input. */
export type Ask = (question: string) => Promise<string | undefined>;

/** One reader serves all the questions, so that answers that are typed ahead are kept. */
export async function asking<T>({ stdin, stderr }: Terminal, use: (ask: Ask) => Promise<T>): Promise<T> {
  let reader: Interface | undefined;
  let lines: AsyncIterator<string, undefined> | undefined;
  async function ask(question: string): Promise<string | undefined> {
    stderr.write(`${question} `);
    reader ??= createInterface({ input: stdin, terminal: false });
    lines ??= reader[Symbol.asyncIterator]();
    return (await lines.next()).value?.trim();
  }
  return use(ask).finally(() => reader?.close());
}

/** The line typed, which is empty at the end of input. */
export const prompt = (terminal: Terminal, question: string): Promise<string> =>
  asking(terminal, async (ask) => (await ask(question)) ?? "");

export const isYes = (answer = ""): boolean => /^y(es)?$/i.test(answer);
