import type { Server } from "node:http";
import type { Sockets } from "./sockets.ts";
import type { CallFault } from "./web-api.ts";
import type { Workspace } from "./workspace.ts";

export interface Faults {
  /** Drops every connection, and each new one, until `back`. */
  away(): void;
  back(): void;
  /** The next calls, to one method or to any, get this status and have no effect. */
  failNext(fault: { status: 429 | 500; count?: number; method?: string; retryAfter?: number }): void;
  /** The next call to the method takes effect, but its connection drops before the reply. */
  loseNextReply(method?: string): void;
  deleteMessage(message: { ts: string }): void;
  dropSockets(): void;
  /** The next command, click or submission arrives twice, under one envelope id. */
  deliverNextTwice(): void;
}

export function createFaults(server: Server, workspace: Workspace, sockets: Sockets) {
  const queued: { method?: string; left: number; fault: CallFault }[] = [];
  let away = false;

  // The port stays bound during an outage, so that nothing else can take it meanwhile.
  server.on("connection", (connection) => {
    if (away) connection.destroy();
  });

  const faults: Faults = {
    away() {
      away = true;
      server.closeAllConnections();
      sockets.drop();
    },
    back() {
      away = false;
    },
    failNext({ status, count = 1, method, retryAfter = 1 }) {
      queued.push({ method, left: count, fault: { status, retryAfter } });
    },
    loseNextReply(method = "chat.postMessage") {
      queued.push({ method, left: 1, fault: "lost-reply" });
    },
    deleteMessage: ({ ts }) => workspace.remove(ts),
    dropSockets: () => sockets.drop(),
    deliverNextTwice: () => sockets.deliverNextTwice(),
  };

  function takeFault(method: string): CallFault | undefined {
    const next = queued.find((each) => each.left > 0 && (each.method ?? method) === method);
    if (next) next.left -= 1;
    return next?.fault;
  }

  return { faults, takeFault };
}
