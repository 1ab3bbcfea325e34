import type { ChildProcessWithoutNullStreams as Child } from "node:child_process";
import type { Duplex } from "node:stream";
import { formatDuration, SECOND } from "../runtime/clock.ts";
import { bridge } from "./bridge.ts";
import { dialFailed, lost } from "./failures.ts";
import { type Channel, CONNECT_TIMEOUT, formatAddress, type Link } from "./link.ts";
import { options, pathOption, throughMaster } from "./openssh-options.ts";

const SSH_FAILED = 255;
const LOG_TAIL = 16_384;

/** A running ssh. */
export interface SshProcess {
  child: Child;
  /** Null when it was killed. */
  exited: Promise<number | null>;
  stop(): void;
}

export interface Master {
  where: string;
  host: string;
  socket: string;
  login: string[];
  process: SshProcess;
  /** Starts another ssh. */
  start(args: string[]): SshProcess;
}

/** The end of what a process has written to stderr so far. */
export function logOf({ child }: SshProcess): () => string {
  let log = "";
  child.stderr.on("data", (chunk) => {
    log = `${log}${chunk}`.slice(-LOG_TAIL);
  });
  return () => log;
}

/** A ControlMaster that has logged in. Each channel is one more ssh, which talks to it. */
export class OpensshLink implements Link {
  readonly closed: Promise<void>;
  /** Only the master hears why a forwarding was refused. */
  private refusal: string | undefined;

  constructor(readonly master: Master) {
    const { child } = master.process;
    this.closed = new Promise((resolve) => child.once("exit", () => resolve()));
    child.stderr.on("data", (chunk) => {
      this.refusal = /open failed: (.*)/.exec(String(chunk))?.[1] ?? this.refusal;
    });
  }

  get forbidsForwarding(): boolean {
    return !!this.refusal?.startsWith("administratively prohibited");
  }

  /** When sshd refuses the master a further session, ssh logs in by itself, so it gets the login's options too. */
  async exec(command: string): Promise<Channel> {
    const { where, host, socket, login, start } = this.master;
    const shared = options({ ControlPath: pathOption(socket), ControlMaster: "no", LogLevel: "ERROR" });
    const ssh = start([...shared, ...options({ PermitLocalCommand: "no" }), ...login, "--", host, command]);
    const exited = ssh.exited.then((code) => {
      if (code === null || code === SSH_FAILED) throw lost(where, "the connection was closed");
      return code;
    });
    const { stdin, stdout, stderr } = ssh.child;
    return { stdin, stdout, stderr, exited, close: ssh.stop };
  }

  forward(host: string, port: number): Promise<Duplex | "forbidden"> {
    const { where, socket, start } = this.master;
    const target = formatAddress({ host, port });
    this.refusal = undefined;
    // Only its debug log says that the far side has accepted.
    const ssh = start([...throughMaster(socket), "-v", "-W", target, "--", this.master.host]);
    const log = logOf(ssh);
    const stream = bridge(ssh.child.stdout, ssh.child.stdin, () => {
      // The master passes on the end of the input at once, but a killed client only with its next ping.
      ssh.child.stdin.destroy();
      setTimeout(ssh.stop, SECOND).unref();
    });
    let deadline: NodeJS.Timeout | undefined;
    return new Promise<Duplex | "forbidden">((resolve, reject) => {
      deadline = setTimeout(() => {
        reject(dialFailed(where, target, `no answer in ${formatDuration(CONNECT_TIMEOUT)}`));
        stream.destroy();
      }, CONNECT_TIMEOUT);
      ssh.child.stderr.on("data", () => /master session id/.test(log()) && resolve(stream));
      const failure = () => dialFailed(where, target, this.refusal ?? "the connection was closed");
      ssh.exited.then(() => (this.forbidsForwarding ? resolve("forbidden") : reject(failure())), reject);
    }).finally(() => clearTimeout(deadline));
  }
}
