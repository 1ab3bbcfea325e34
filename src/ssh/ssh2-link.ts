import { once } from "node:events";
import type { Duplex } from "node:stream";
import pRetry from "p-retry";
import type { Client, ClientChannel } from "ssh2";
import { formatDuration, SECOND } from "../runtime/clock.ts";
import { messageOf } from "../runtime/errors.ts";
import { bridge } from "./bridge.ts";
import { dialFailed, lost } from "./failures.ts";
import { type Channel, CONNECT_TIMEOUT, formatAddress, type Link, SILENCE_TIMEOUT } from "./link.ts";

/** RFC 4254, section 5.1. */
const ADMINISTRATIVELY_PROHIBITED = 1;

const refusalOf = (error: Error): unknown => ("reason" in error ? error.reason : undefined);

/** A client that has logged in over `socket`. */
export class Ssh2Link implements Link {
  readonly closed: Promise<void>;
  private endedBy: string | undefined;

  constructor(
    readonly where: string,
    private readonly client: Client,
    socket: Duplex,
  ) {
    const end = (reason: string) => {
      this.endedBy ??= reason;
      socket.destroy();
    };
    // Any byte counts as life. ssh2 counts only answers to its pings, which wait behind an upload on a slow link.
    const silence = setTimeout(end, SILENCE_TIMEOUT, `no answer for ${formatDuration(SILENCE_TIMEOUT)}`);
    socket.on("data", () => silence.refresh());
    client.on("error", (error) => end(error.message)).on("end", () => end("the connection was closed"));
    this.closed = new Promise((resolve) => socket.once("close", resolve));
    socket.once("close", () => clearTimeout(silence));
  }

  /** sshd frees a session a moment after it ends, and may allow fewer than usual. Nothing has run when it refuses one. */
  exec(command: string): Promise<Channel> {
    const open = () =>
      new Promise<Channel>((resolve, reject) => {
        this.client.exec(command, (error, stream) => (error ? reject(error) : resolve(this.channelOf(stream))));
      });
    return pRetry(open, {
      retries: 40,
      minTimeout: 10,
      maxTimeout: SECOND,
      shouldRetry: (error) => typeof refusalOf(error) === "number",
    }).catch((error) => {
      throw lost(this.where, this.endedBy ?? messageOf(error));
    });
  }

  forward(host: string, port: number): Promise<Duplex | "forbidden"> {
    let deadline: NodeJS.Timeout | undefined;
    return new Promise<Duplex | "forbidden">((resolve, reject) => {
      let late = false;
      deadline = setTimeout(() => {
        late = true;
        reject(new Error(`no answer in ${formatDuration(CONNECT_TIMEOUT)}`));
      }, CONNECT_TIMEOUT);
      this.client.forwardOut("127.0.0.1", 0, host, port, (error, stream) => {
        if (error) return refusalOf(error) === ADMINISTRATIVELY_PROHIBITED ? resolve("forbidden") : reject(error);
        if (late) return stream.close();
        resolve(bridge(stream, stream, () => stream.close()));
      });
    })
      .catch((error) => {
        throw dialFailed(this.where, formatAddress({ host, port }), this.endedBy ?? messageOf(error));
      })
      .finally(() => clearTimeout(deadline));
  }

  private channelOf(stream: ClientChannel): Channel {
    const status = new Promise<unknown>((resolve) => stream.once("close", resolve));
    const exited = Promise.all([status, once(stream.stderr, "end")]).then(([code]) => {
      if (typeof code === "number") return code;
      throw lost(this.where, code === null ? "it was killed" : (this.endedBy ?? "the connection was closed"));
    });
    return { stdin: stream, stdout: stream, stderr: stream.stderr, exited, close: () => stream.close() };
  }
}
