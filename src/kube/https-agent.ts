import { Agent, type RequestOptions } from "node:https";
import { connect as connectTcp } from "node:net";
import { addAbortSignal, type Duplex } from "node:stream";
import { connect as connectTls } from "node:tls";
import { formatDuration, SECOND } from "../runtime/clock.ts";

export const TIMEOUT = 15 * SECOND;

export type Dial = () => Promise<Duplex>;

export class UntrustedServer extends Error {}

/**
 * Keeps sockets to one API server. A request gets a socket only after the handshake, so one that never got a socket
 * is known not to have been sent.
 */
export class ApiAgent extends Agent {
  private retired = false;

  constructor(
    private readonly dial: Dial | undefined,
    private readonly closed: AbortSignal,
  ) {
    super({ keepAlive: true });
  }

  override createConnection(options: RequestOptions, done: (error: Error | null, socket?: Duplex) => void): undefined {
    this.handshake(options).then((socket) => done(null, socket), done);
  }

  override keepSocketAlive(socket: Duplex): unknown {
    return !this.retired && super.keepSocketAlive(socket);
  }

  /** Closes idle sockets now, and the others when their requests end. */
  retire(): void {
    this.retired = true;
    for (const socket of Object.values(this.freeSockets).flat()) socket?.destroy();
  }

  private async handshake(options: RequestOptions): Promise<Duplex> {
    const { ca, cert, key, servername, rejectUnauthorized = true } = options;
    const host = options.host ?? undefined;
    const stream = (await this.dial?.()) ?? connectTcp({ host, port: Number(options.port), noDelay: true });
    let deadline: NodeJS.Timeout | undefined;
    try {
      return await new Promise((resolve, reject) => {
        addAbortSignal(this.closed, stream).on("error", reject);
        deadline = setTimeout(() => reject(new Error(`no TLS handshake in ${formatDuration(TIMEOUT)}`)), TIMEOUT);
        const socket = connectTls({ socket: stream, host, ca, cert, key, servername, rejectUnauthorized });
        socket.once("secureConnect", () => resolve(socket));
        socket.on("error", (error) => reject(socket.authorizationError ? new UntrustedServer(error.message) : error));
        socket.once("close", () => stream.destroy());
      });
    } catch (error) {
      stream.destroy();
      throw error;
    } finally {
      clearTimeout(deadline);
    }
  }
}
