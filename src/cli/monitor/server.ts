import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { Registry } from "prom-client";
import { formatAddress } from "../../config/address.ts";
import type { Config } from "../../config/config.ts";
import { messageOf, UpkeelError } from "../../runtime/errors.ts";

type Listen = NonNullable<Config["http"]["listen"]>;

const USUAL: Listen = { host: "127.0.0.1", port: 9464 };

export interface Subject {
  /** Why the bot cannot work now. Undefined when it can. */
  unready(): Promise<string | undefined>;
  metrics: Registry;
}

export interface Monitor {
  url: string;
  close(): Promise<void>;
}

async function answer(path: string, { unready, metrics }: Subject): Promise<[status: number, text: string]> {
  if (path === "/healthz") return [200, "ok\n"];
  if (path === "/metrics") return [200, await metrics.metrics()];
  if (path !== "/readyz") return [404, "There are /healthz, /readyz and /metrics.\n"];
  const why = await unready();
  return why ? [503, `${why}\n`] : [200, "ok\n"];
}

async function bind(server: Server, listen: Listen): Promise<string> {
  await once(server.listen(listen), "listening").catch((error) => {
    throw new UpkeelError("http-listen", `Could not listen on ${formatAddress(listen)}: ${messageOf(error)}.`, {
      fix: "Choose another address in http.listen or with --listen.",
    });
  });
  const { port } = Object(server.address());
  return `http://${formatAddress({ host: listen.host, port })}`;
}

/** With no address given, a second bot on the machine takes a free port, and does not fail for the first one's. */
export async function startMonitor(subject: Subject, listen: Listen | undefined): Promise<Monitor> {
  const server = createServer(async ({ url = "" }, response) => {
    const [path = ""] = url.split("?");
    const [status, text] = await answer(path, subject).catch(() => [500, "The metrics could not be made.\n"] as const);
    const type = path === "/metrics" ? subject.metrics.contentType : "text/plain; charset=utf-8";
    response.writeHead(status, { "content-type": type }).end(text);
  });
  const url = await (listen
    ? bind(server, listen)
    : bind(server, USUAL).catch(() => bind(server, { ...USUAL, port: 0 })));
  return {
    url,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
