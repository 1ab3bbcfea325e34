import { randomUUID } from "node:crypto";
import { PassThrough, type Writable } from "node:stream";
import { UpkeelError } from "../runtime/errors.ts";
import type { Script } from "../runtime/shell.ts";
import { envelope, ROOT_BASH } from "./envelope.ts";
import { lost, notStarted } from "./failures.ts";
import type { Channel, Link } from "./link.ts";

const MAX_OUTPUT_MB = 16;
const BANNER_TAIL = 2048;

interface Outcome {
  code: number;
  stderr: string;
}

/** One script in a root bash, with the login's own output taken off. */
export class Session {
  readonly stdin: Writable;
  readonly stdout = new PassThrough();
  /** Bash has read the whole script, so what is written from now on is the script's input. */
  readonly started: Promise<unknown>;
  /** Settles only if `stdout` is read. */
  readonly outcome: Promise<Outcome>;
  private readonly marker = randomUUID();
  private readonly aborter = new AbortController();
  private banner = Buffer.alloc(0);
  private pastBanner = false;

  static async open(link: Link, where: string, body: Script): Promise<Session> {
    return new Session(await link.exec(ROOT_BASH), where, body);
  }

  private constructor(
    private readonly channel: Channel,
    private readonly where: string,
    body: Script,
  ) {
    const { signal } = this.aborter;
    const stderr = this.collect(channel.stderr);
    this.outcome = new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      channel.exited.then((code) => this.outcomeOf(code, stderr())).then(resolve, reject);
    });
    this.started = Promise.race([this.skipBanner(), this.outcome]);
    // Callers wait for only one of the two.
    this.started.catch(() => {});
    // A write fails when the far side has ended, and the outcome says why.
    this.stdin = channel.stdin.on("error", () => {});
    this.stdin.write(envelope(body, this.marker));
  }

  /** Stops waiting: the outcome, if it is still open, rejects with the reason. */
  abort(reason?: unknown): void {
    this.aborter.abort(reason);
    this.channel.stdout.unpipe().resume();
    this.channel.close();
  }

  /** Gathers one of the outputs; the result gives what has come so far. */
  collect(output: NodeJS.ReadableStream): () => string {
    const chunks: Buffer[] = [];
    let size = 0;
    output.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_OUTPUT_MB * 2 ** 20) chunks.push(chunk);
      else if (!this.aborter.signal.aborted) {
        const message = `A command on ${this.where} printed more than ${MAX_OUTPUT_MB} MB, which is the limit.`;
        this.abort(new UpkeelError("ssh-output", message, { fix: "Have it write to a file, and read a part." }));
      }
    });
    return () => Buffer.concat(chunks).toString();
  }

  private skipBanner(): Promise<void> {
    const { stdout } = this.channel;
    return new Promise((resolve) => {
      const search = (chunk: Buffer) => {
        const seen = Buffer.concat([this.banner, chunk]);
        const at = seen.indexOf(this.marker);
        this.banner = seen.subarray(-BANNER_TAIL);
        if (at < 0) return;
        this.pastBanner = true;
        this.stdout.write(seen.subarray(at + this.marker.length));
        stdout.off("data", search).pipe(this.stdout);
        resolve();
      };
      stdout.on("data", search);
    });
  }

  private outcomeOf(exitCode: number, output: string): Outcome {
    const [noise, stderr, trailer = ""] = output.split(this.marker);
    if (stderr === undefined || !this.pastBanner) throw notStarted(this.where, exitCode, `${this.banner}${noise}`);
    const code = /^(\d+);/.exec(trailer)?.[1];
    if (code === undefined || exitCode !== 0) throw lost(this.where, `its shell ended early (exit ${exitCode})`);
    return { code: Number(code), stderr };
  }
}
