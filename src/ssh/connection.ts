import type { Duplex } from "node:stream";
import type { Address } from "../config/config.ts";
import type { Script } from "../runtime/shell.ts";

export interface CommandResult {
  code: number;
  /** The script's own output, free of anything that the login shell printed. */
  stdout: string;
  stderr: string;
}

/**
 * One machine. It connects on first use and again after a loss. A connection that cannot be made or is lost, and a
 * command whose exit status never came, throw a transient error; a refused key, host key or sudo throws a lasting one.
 */
export interface Connection {
  /** Runs the script in bash as root. Its text is never on a command line. */
  run(script: Script, options?: { timeoutMs?: number }): Promise<CommandResult>;
  /** Copies a local file to a root-only file, which appears whole or not at all. Its directory must exist. */
  upload(localPath: string, remotePath: string): Promise<void>;
  /** Copies a root-only file to another machine through this process, without touching its disk. */
  copyTo(remotePath: string, other: Connection, otherPath: string): Promise<void>;
  /** A byte stream to an address as the machine sees it. */
  dial(host: string, port: number): Promise<Duplex>;
}

/** The connections of one cluster: one to each machine. */
export interface Connections {
  to(address: Address): Connection;
  close(): void;
}
