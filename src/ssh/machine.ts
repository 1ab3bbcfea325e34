import { open } from "node:fs/promises";
import type { Duplex } from "node:stream";
import { finished } from "node:stream/promises";
import pLimit from "p-limit";
import { formatDuration, MINUTE } from "../runtime/clock.ts";
import { messageOf, UpkeelError } from "../runtime/errors.ts";
import { type Script, sh } from "../runtime/shell.ts";
import type { CommandResult, Connection } from "./connection.ts";
import { withDeadline, withInput } from "./envelope.ts";
import { dialFailed } from "./failures.ts";
import { CONNECT_TIMEOUT, formatAddress, type Link } from "./link.ts";
import { relayScript, relayStream } from "./relay.ts";
import { Session } from "./session.ts";
import { receiveFile, type Source, send, transferFailed } from "./transfer.ts";

/** A connection over either transport. */
export class Machine implements Connection {
  // Shares of sshd's default of ten sessions. Apart, no kind starves another and two opposite copies cannot deadlock.
  private readonly commands = pLimit(4);
  private readonly relays = pLimit(4);
  private readonly reads = pLimit(1);
  private readonly writes = pLimit(1);
  private forwardingForbidden = false;

  constructor(
    private readonly where: string,
    private readonly link: () => Promise<Link>,
  ) {}

  async run(script: Script, { timeoutMs = MINUTE } = {}): Promise<CommandResult> {
    return this.commands(async () => {
      const session = await this.start(withDeadline(script, timeoutMs));
      const stdout = session.collect(session.stdout);
      const deadline = setTimeout(() => {
        const message = `A command on ${this.where} did not finish within ${formatDuration(timeoutMs)}.`;
        session.abort(new UpkeelError("ssh-timeout", message, { transient: true, output: stdout() }));
      }, timeoutMs);
      session.stdin.end();
      const outcome = await session.outcome.finally(() => clearTimeout(deadline));
      await finished(session.stdout);
      return { ...outcome, stdout: stdout() };
    });
  }

  upload(localPath: string, remotePath: string): Promise<void> {
    const unreadable = (error: unknown) => transferFailed(`read ${localPath}`, messageOf(error));
    return this.writes(async () => {
      const file = await open(localPath).catch((error) => Promise.reject(unreadable(error)));
      const bytes = file.createReadStream();
      try {
        const { size } = await file.stat();
        const complete = finished(bytes).catch((error) => Promise.reject(unreadable(error)));
        await this.receive({ bytes, size, complete }, remotePath);
      } finally {
        bytes.destroy();
      }
    });
  }

  async copyTo(remotePath: string, other: Connection, otherPath: string): Promise<void> {
    if (!(other instanceof Machine)) throw new TypeError("copyTo needs a connection from openConnections.");
    const check = ({ code, stderr }: Omit<CommandResult, "stdout">) => {
      if (code !== 0) throw transferFailed(`read ${remotePath} on ${this.where}`, stderr);
    };
    const copy = async () => {
      const size = await this.run(sh`wc -c < ${remotePath}`);
      check(size);
      const reader = await this.start(withInput(sh`cat < ${remotePath}`));
      try {
        const complete = reader.outcome.then(check);
        await other.receive({ bytes: reader.stdout, size: Number(size.stdout), complete }, otherPath);
      } finally {
        reader.abort();
      }
    };
    return this.reads(() => other.writes(copy));
  }

  async dial(host: string, port: number): Promise<Duplex> {
    if (!this.forwardingForbidden) {
      const stream = await (await this.link()).forward(host, port);
      if (stream !== "forbidden") return stream;
      this.forwardingForbidden = true;
    }
    return this.relay(host, port);
  }

  private relay(host: string, port: number): Promise<Duplex> {
    const failure = (reason: string) => dialFailed(this.where, formatAddress({ host, port }), reason);
    return new Promise((resolve, reject) => {
      let late = false;
      const queued = setTimeout(() => {
        late = true;
        reject(failure(`sshd forbids forwarding, and all ${this.relays.concurrency} relays are in use`));
      }, CONNECT_TIMEOUT);
      this.relays(async () => {
        clearTimeout(queued);
        if (late) return;
        const session = await this.start(withInput(relayScript(host, port)));
        resolve(await relayStream(session, failure));
        await session.outcome;
      }).catch(reject);
    });
  }

  private async receive(source: Source, path: string): Promise<void> {
    // It may fail while the session is still being opened; `send` then reports that.
    source.complete.catch(() => {});
    const receiver = await this.start(withInput(receiveFile(path, source.size)));
    await send(source, receiver, `write ${path} on ${this.where}`);
  }

  private async start(body: Script): Promise<Session> {
    if (body.text.includes("\0")) {
      throw new UpkeelError("ssh-script", `A script for ${this.where} holds a NUL byte, which bash would drop.`);
    }
    return Session.open(await this.link(), this.where, body);
  }
}
