import { createServer } from "node:https";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { stringify } from "yaml";
import { certificate } from "./certificates.ts";
import { listen } from "./server.ts";

export const ca = certificate("cluster-ca");
export const admin = certificate("admin", ca);
export const base64 = (text) => Buffer.from(text).toString("base64");
export const inline = ({ cert, key }) => ({ "client-certificate-data": base64(cert), "client-key-data": base64(key) });

export function kubeconfig(server, user = inline(admin), cluster = { "certificate-authority-data": base64(ca.cert) }) {
  return stringify({
    clusters: [{ name: "prod", cluster: { server, ...cluster } }],
    users: [{ name: "admin", user }],
    contexts: [{ name: "admin@prod", context: { cluster: "prod", user: "admin" } }],
    "current-context": "admin@prod",
  });
}

export function json(response, body, status = 200) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

/** A TLS server that records its requests, with an endpoint that dials it. `answer` may be replaced at any time. */
export async function startApi(name = "cp1", identity = certificate("kubernetes", ca)) {
  const api = { requests: [], opened: 0, connections: 0, answer: (response, _request) => json(response, name) };
  const tls = { ...identity, ca: ca.cert, requestCert: true, rejectUnauthorized: false, keepAliveTimeout: 0 };
  const server = createServer(tls, async (incoming, response) => {
    const { method, url, headers, socket } = incoming;
    const user = socket.authorized ? socket.getPeerCertificate().subject.CN : undefined;
    const request = { method, url, headers, user, body: await text(incoming) };
    api.requests.push(request);
    api.answer(response, request);
  });
  const tcp = await listen((socket) => {
    api.connections++;
    server.emit("connection", socket);
  });
  const url = `https://127.0.0.1:${tcp.port}`;
  async function open() {
    api.opened++;
    return { kubeconfig: kubeconfig(url), dial: async () => connect(tcp.port, tcp.host) };
  }
  return Object.assign(api, tcp, { url, endpoint: { name, open } });
}
