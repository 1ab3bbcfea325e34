import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { fatal, https, log, persist, read, write } from "./system.js";

/** k3s shares 6443 between its supervisor and its API server. Here the real API server has that port to itself. */
const PORT = 9345;

const passwordOf = (token) => token.trim().replace(/^K10\w+::server:/, "");

export function tokenOf({ data }) {
  return existsSync(`${data}/server/token`) ? passwordOf(read(`${data}/server/token`)) : undefined;
}

export function requireSameToken(node) {
  const [given, kept] = [node.settings.token, tokenOf(node)];
  if (given && kept && passwordOf(given) !== kept) {
    fatal("starting kubernetes: preparing server: bootstrap data already found and encrypted with different token");
  }
}

export function keepToken(node) {
  const password = passwordOf(node.settings.token ?? tokenOf(node) ?? randomBytes(16).toString("hex"));
  const hash = createHash("sha256")
    .update(read(`${node.data}/server/tls/server-ca.crt`))
    .digest("hex");
  write(`${node.data}/server/token`, `K10${hash}::server:${password}\n`);
}

/** Serves these paths to whoever has the token. */
export async function listen(node, routes) {
  const identity = `${node.data}/server/tls/serving-kube-apiserver`;
  const server = createServer(
    { cert: read(`${identity}.crt`), key: read(`${identity}.key`) },
    async (request, response) => {
      if (request.url === "/ping") return response.end("pong");
      if (request.headers.authorization !== tokenOf(node)) return response.writeHead(401).end("401 Unauthorized");
      try {
        response.end(JSON.stringify(await routes[request.url](await json(request))));
      } catch (error) {
        log("error", error.message);
        response.writeHead(500).end(error.message);
      }
    },
  );
  await once(server.listen(PORT), "listening").catch(() => fatal(`listen tcp :${PORT}: bind: address already in use`));
}

export const callSupervisor = (host, token, path, body) =>
  https(`https://${host}:${PORT}${path}`, {
    method: "POST",
    body,
    headers: { authorization: passwordOf(token) },
    rejectUnauthorized: false,
  });

/** Fetches the cluster's CAs from `server` into a directory. It waits for as long as no server answers. */
export async function fetchShared({ settings: { server, token } }, directory) {
  if (!token) fatal("--token is required");
  const files = await persist("failed to get CA certs", () =>
    callSupervisor(new URL(server).hostname, token, "/bootstrap", {}),
  );
  for (const [path, content] of Object.entries(files)) write(`${directory}/${path}`, content);
}
