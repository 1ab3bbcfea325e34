import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { z } from "zod";
import { SECOND } from "../../runtime/clock.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { Refusal } from "./refusal.ts";
import { json } from "./wire.ts";
import { APP, type Workspace } from "./workspace.ts";

const MAX_SOCKETS = 10;
/** Slack's client gives up on a server that has not pinged it for 30 s. */
const PING_EVERY_MS = 10 * SECOND;

export interface Ack {
  payload: unknown;
  /** Real time from sending the envelope to its ack. */
  ms: number;
}

const ackFrame = json.pipe(z.object({ envelope_id: z.string(), payload: z.unknown().optional() }));

/** Slack's end of Socket Mode. */
export class Sockets {
  readonly #server = new WebSocketServer({ noServer: true });
  readonly #open = new Set<WebSocket>();
  readonly #tickets = new Set<string>();
  readonly #awaited = new Map<string, (payload: unknown) => void>();
  readonly #pinger = setInterval(() => {
    for (const socket of this.#open) socket.ping();
  }, PING_EVERY_MS).unref();
  #turn = 0;
  #copies = 1;

  constructor(
    private readonly workspace: Workspace,
    private readonly ackWithinMs: number,
  ) {}

  get count(): number {
    return this.#open.size;
  }

  /** A path that admits one connection. */
  newPath(): string {
    const path = `/link/${randomUUID()}`;
    this.#tickets.add(path);
    return path;
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    if (this.#tickets.delete(request.url ?? "")) {
      this.#server.handleUpgrade(request, stream, head, (socket) => this.#admit(socket));
    } else {
      this.workspace.record("socket", new Refusal("invalid_ticket"));
      stream.destroy();
    }
  }

  /** Sends an envelope to one socket, each in turn, and resolves with the first ack. */
  async deliver(type: "slash_commands" | "interactive", payload: object, acceptsPayload: boolean): Promise<Ack> {
    const envelope_id = randomUUID();
    const frame = JSON.stringify({ envelope_id, type, payload, accepts_response_payload: acceptsPayload });
    const sentAt = performance.now();
    for (let copy = 0; copy < this.#copies; copy++) this.#nextSocket().send(frame);
    this.#copies = 1;

    return new Promise<Ack>((resolve, reject) => {
      // Real time, since a simulated clock can leap while the frame is on the wire.
      const deadline = setTimeout(() => {
        this.workspace.record(type, new Refusal("operation_timeout", `no ack in ${this.ackWithinMs} ms`));
        reject(new UpkeelError("slack-no-ack", `The app did not answer within ${this.ackWithinMs / SECOND} s.`));
      }, this.ackWithinMs).unref();
      this.#awaited.set(envelope_id, (answer) => {
        clearTimeout(deadline);
        resolve({ payload: answer, ms: performance.now() - sentAt });
      });
    }).finally(() => this.#awaited.delete(envelope_id));
  }

  deliverNextTwice(): void {
    this.#copies = 2;
  }

  drop(): void {
    for (const socket of this.#server.clients) socket.terminate();
    this.#open.clear();
    this.workspace.changed();
  }

  close(): void {
    clearInterval(this.#pinger);
    this.drop();
  }

  #nextSocket(): WebSocket {
    const socket = [...this.#open][this.#turn++ % this.#open.size];
    if (!socket) throw new UpkeelError("slack-no-socket", "The app is not connected, so nothing was delivered.");
    return socket;
  }

  #admit(socket: WebSocket): void {
    socket.on("error", () => socket.terminate());
    if (this.#open.size >= MAX_SOCKETS) {
      this.workspace.record("socket", new Refusal("too_many_websockets"));
      socket.send(JSON.stringify({ type: "disconnect", reason: "too_many_websockets" }));
      socket.close();
      return;
    }
    this.#open.add(socket);
    socket.on("message", (data) => {
      const frame = ackFrame.safeParse(String(data));
      if (frame.success) this.#awaited.get(frame.data.envelope_id)?.(frame.data.payload);
      else this.workspace.record("socket", new Refusal("invalid_ack"));
    });
    socket.on("close", () => {
      this.#open.delete(socket);
      this.workspace.changed();
    });
    socket.send(JSON.stringify({ type: "hello", num_connections: this.count, connection_info: { app_id: APP.appId } }));
    this.workspace.changed();
  }
}
