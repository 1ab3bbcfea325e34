import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import type { PGlite } from "@electric-sql/pglite";
import pLimit from "p-limit";

/** The engine has no autovacuum and no checkpointer: left alone, its tables and its WAL would only grow. */
const TURNS_BETWEEN_UPKEEP = 5000;

/** Start-up, Query and Sync: the messages after which a client waits for an answer. */
const ENDS_REQUEST = new Set([0, "Q".charCodeAt(0), "S".charCodeAt(0)]);

/** Whole requests. See https://www.postgresql.org/docs/current/protocol-overview.html */
async function* requestsOf(socket: Socket): AsyncGenerator<Buffer, undefined> {
  let chunks: Buffer[] = [];
  let size = 0;
  let needed = 5;
  let messages: Buffer[] = [];
  for await (const chunk of socket) {
    chunks.push(chunk);
    size += chunk.length;
    if (size < needed) continue;
    let rest = Buffer.concat(chunks);
    for (;;) {
      // Only the start-up message has no type byte, and its length begins with a zero.
      const type = rest[0] ?? 0;
      needed = rest.length < 5 ? 5 : Math.max(5, type === 0 ? rest.readUInt32BE(0) : 1 + rest.readUInt32BE(1));
      if (rest.length < needed) break;
      messages.push(rest.subarray(0, needed));
      rest = rest.subarray(needed);
      if (!ENDS_REQUEST.has(type)) continue;
      yield Buffer.concat(messages);
      messages = [];
    }
    chunks = [rest];
    size = rest.length;
  }
}

/**
 * Listens at `path` before it starts the engine, and until the engine has stopped. Resolves to what stops both.
 *
 * The engine is a single session, so a client has it alone for a whole request or transaction. pglite-socket
 * takes turns by message, which lets one client's parameters be bound to another's statement.
 */
export async function serveEngine(
  path: string,
  start: () => Promise<PGlite>,
  idleInTransactionMs: number,
): Promise<() => Promise<void>> {
  const turn = pLimit(1);
  const sockets = new Set<Socket>();
  let turns = 0;
  let stopping = false;

  async function converse(socket: Socket): Promise<void> {
    const engine = await started;
    const requests = requestsOf(socket);
    const answer = (request: Buffer) =>
      engine.execProtocolRawStream(request, { onRawData: (data) => socket.write(Buffer.from(data)) });
    for await (const first of requests) {
      await turn(async () => {
        if (socket.destroyed) return;
        try {
          await answer(first);
          while (engine.isInTransaction()) {
            const idle = setTimeout(() => socket.destroy(), idleInTransactionMs);
            const next = await requests.next().finally(() => clearTimeout(idle));
            if (next.done) return;
            await answer(next.value);
          }
        } finally {
          if (engine.isInTransaction()) await engine.exec("ROLLBACK");
        }
        if (++turns % TURNS_BETWEEN_UPKEEP > 0) return;
        await engine.exec("VACUUM ANALYZE");
        await engine.exec("CHECKPOINT");
      });
    }
  }

  const server = createServer((socket) => {
    if (stopping) return void socket.destroy();
    sockets.add(socket);
    // Whatever goes wrong, the client learns of it as a lost connection.
    const hangUp = () => socket.destroy();
    socket.on("error", hangUp).on("close", () => sockets.delete(socket));
    converse(socket).then(hangUp, hangUp);
  });
  const started = once(server.listen(path), "listening").then(() => {
    chmodSync(path, 0o600);
    return start();
  });

  async function stop(): Promise<void> {
    stopping = true;
    for (const socket of sockets) socket.destroy();
    await turn(async () => (await started).close()).finally(() => server.close());
  }
  // After a failed start, stopping frees the socket and throws the start's error.
  await started.catch(stop);
  return stop;
}
