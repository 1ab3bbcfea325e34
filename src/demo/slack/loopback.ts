import { once } from "node:events";
import type { Server } from "node:http";
import { z } from "zod";

/** Listens on 127.0.0.1 only, and resolves with the port. Port 0 means any free one. */
export async function listenOnLoopback(server: Server, port: number): Promise<number> {
  await once(server.listen(port, "127.0.0.1"), "listening");
  return z.object({ port: z.number() }).parse(server.address()).port;
}

export async function closeServer(server: Server): Promise<void> {
  const closed = new Promise((resolve) => server.close(resolve));
  server.closeAllConnections();
  await closed;
}
