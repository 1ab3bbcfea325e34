import type { Duplex, Readable, Writable } from "node:stream";
import type { Address } from "../config/config.ts";
import { SECOND } from "../runtime/clock.ts";

export const CONNECT_TIMEOUT = 15 * SECOND;
/** A link that stays silent this long, although it is pinged, is dead. */
export const SILENCE_TIMEOUT = 15 * SECOND;

/** A command that the login shell runs. */
export interface Channel {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Settles once both outputs have been read to their end. Rejects when no exit status came. */
  exited: Promise<number>;
  close(): void;
}

/** One logged-in SSH connection: all that a transport has to offer. */
export interface Link {
  exec(command: string): Promise<Channel>;
  forward(host: string, port: number): Promise<Duplex | "forbidden">;
  closed: Promise<void>;
}

export interface Transport<L extends Link> {
  /** The signal ends the attempt, and later the link. */
  connect(address: Address, jump: L | undefined, signal: AbortSignal): Promise<L>;
}

/** `ops@192.0.2.11:2222`, with only the parts that are given. */
export function formatAddress({ host, port, user }: Address): string {
  const name = port !== undefined && host.includes(":") ? `[${host}]` : host;
  return `${user ? `${user}@` : ""}${name}${port === undefined ? "" : `:${port}`}`;
}
