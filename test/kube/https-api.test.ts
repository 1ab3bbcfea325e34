import { existsSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { fileApi, httpsApi } from "../../src/kube/https-api.ts";
import { explain, isTransient, UpkeelError } from "../../src/runtime/errors.ts";
import { admin, base64, ca, inline, json, kubeconfig, startApi } from "../ssh/api-server.ts";
import { certificate } from "../ssh/certificates.ts";
import { failureOf, listen, scratch, startMachine, until } from "../ssh/server.ts";

const GET = { method: "GET", path: "/version" };
const POST = { method: "POST", path: "/eviction", body: {} };

function closing(api) {
  onTestFinished(() => api.close());
  return api;
}
const apiOf = (...servers) => closing(httpsApi(() => servers.map(({ endpoint }) => endpoint)));
const apiWith = (open) => apiOf({ endpoint: { name: "cp1", open } });
const pair = () => Promise.all([startApi("cp1"), startApi("cp2")]);
const hangUp = (response) => response.socket.destroy();

afterEach(() => vi.useRealTimers());

test("sends the client certificate, query and merge patch, over one kept socket", async () => {
  const server = await startApi();
  const api = apiOf(server);
  await api.request({ method: "GET", path: "/pods", query: { labelSelector: "a=b c&d" } });
  await api.request({ method: "PATCH", path: "/nodes/a", body: { note: "é" } });
  await api.request({ method: "DELETE", path: "/pods/a", body: { preconditions: {} } });
  expect(server.requests).toMatchObject([
    { url: "/pods?labelSelector=a%3Db+c%26d", user: "admin" },
    { body: '{"note":"é"}', headers: { "content-type": "application/merge-patch+json" } },
    { body: '{"preconditions":{}}', headers: { "content-type": "application/json" } },
  ]);
  expect([server.opened, server.connections]).toEqual([1, 1]);
});

test("returns any status, gzipped JSON as data and other bodies as text", async () => {
  const server = await startApi();
  const api = apiOf(server);
  server.answer = (response) =>
    response.writeHead(429, { "content-type": "application/json", "content-encoding": "gzip" }).end(gzipSync("[1]"));
  expect(await api.request(GET)).toEqual({ status: 429, body: [1] });
  expect(server.requests[0].headers["accept-encoding"]).toBe("gzip");
  server.answer = (response) => response.writeHead(500, { "content-type": "text/plain" }).end("12");
  expect(await api.request(GET)).toEqual({ status: 500, body: "12" });
});

test.each([true, false])("runs over SSH on at most four sockets (forwarding: %s)", async (forwarding) => {
  const [server, { machine }] = await Promise.all([startApi(), startMachine({ forwarding })]);
  const big = "x".repeat(3_000_000);
  server.answer = (response, { url }) => json(response, url === "/big" ? big : "cp1");
  const dial = () => machine.dial(server.host, server.port);
  const api = apiWith(async () => ({ kubeconfig: kubeconfig("https://localhost:1"), dial }));
  const answers = await Promise.all(Array.from({ length: 20 }, () => api.request(GET)));
  expect(answers).toEqual(Array(20).fill({ status: 200, body: "cp1" }));
  expect((await api.request({ method: "GET", path: "/big" })).body).toHaveLength(big.length);
  expect(server.connections).toBeLessThanOrEqual(4);
  server.cut();
  expect((await api.request(GET)).body).toBe("cp1");
  api.close();
  await until(() => server.sockets.size === 0);
  expect((await failureOf(api.request(GET))).code).toBe("kube-closed");
});

test.each([
  ["another CA", certificate("kubernetes", certificate("other-ca"))],
  ["another name", certificate("example.com", ca)],
])("sends nothing to a dialled server with %s, whatever the kubeconfig says", async (_, identity) => {
  const server = await startApi("cp1", identity);
  const cluster = { "certificate-authority-data": base64(ca.cert), "insecure-skip-tls-verify": true };
  const text = kubeconfig(server.url, inline(admin), cluster);
  const api = apiWith(async () => ({ ...(await server.endpoint.open()), kubeconfig: text }));
  const error = await failureOf(api.request(GET));
  expect([error.code, isTransient(error), server.requests]).toEqual(["kube-unreachable", false, []]);
});

test.each([
  ["hangs up", hangUp],
  ["stops in mid-answer", (response) => response.writeHead(200).write("[", () => hangUp(response))],
  ["answers 503", (response) => json(response, "", 503)],
  ["keeps answering 401", (response) => json(response, "", 401)],
])("a GET moves to the next endpoint, and stays there, when one %s", async (_, answer) => {
  const [first, second] = await pair();
  const api = apiOf(first, second);
  first.answer = answer;
  expect((await api.request(GET)).body).toBe("cp2");
  first.answer = (response) => json(response, "cp1");
  expect((await api.request(GET)).body).toBe("cp2");
});

test("uses endpoints that are found later, and names each that failed", async () => {
  const [first, second] = await pair();
  const known = [first.endpoint];
  const api = closing(httpsApi(() => known));
  first.stop();
  const error = await failureOf(api.request(GET));
  expect([error.message, isTransient(error)]).toEqual([expect.stringMatching(/cp1: .*ECONNREFUSED/), true]);
  known.push(second.endpoint);
  expect((await api.request(GET)).body).toBe("cp2");
});

test("a lasting failure to open is passed on only when no endpoint is left", async () => {
  const refused = new UpkeelError("ssh-host-key", "The host key has changed.");
  const broken = { endpoint: { name: "cp0", open: () => Promise.reject(refused) } };
  expect(await failureOf(apiOf(broken).request(GET))).toBe(refused);
  expect((await apiOf(broken, await startApi()).request(POST)).body).toBe("cp1");
});

test("a write that was never sent goes to the next endpoint", async () => {
  const [first, second] = await pair();
  first.stop();
  expect((await apiOf(first, second).request(POST)).body).toBe("cp2");
});

test("a write that may have been sent is not sent again", async () => {
  const [first, second] = await pair();
  const api = apiOf(first, second);
  await api.request(GET);
  first.answer = hangUp;
  const error = await failureOf(api.request(POST));
  expect([isTransient(error), explain(error)]).toEqual([true, expect.stringContaining("may have been made")]);
  expect([first.requests.length, second.requests.length]).toEqual([2, 0]);
  second.answer = (response) => json(response, "", 504);
  expect((await api.request(POST)).status).toBe(504);
  expect([first.requests.length, second.requests.length]).toEqual([2, 1]);
});

test("reads renewed credentials after a 401", async () => {
  const server = await startApi();
  const users = [admin, certificate("renewed", ca)];
  server.answer = (response, { user }) => json(response, user, user === "renewed" ? 200 : 401);
  const api = apiWith(async () => ({
    ...(await server.endpoint.open()),
    kubeconfig: kubeconfig(server.url, inline(users.shift())),
  }));
  expect(await api.request(POST)).toEqual({ status: 200, body: "renewed" });
  await until(() => server.sockets.size === 1);
});

test.each([
  ["closed", hangUp],
  ["silent", () => vi.advanceTimersByTime(15_000)],
])("a GET survives a kept socket that turns out to be %s", async (_, fault) => {
  const server = await startApi();
  const api = apiOf(server);
  await Promise.all([api.request(GET), api.request(GET), api.request(GET)]);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const kept = new Set([...server.sockets].map(({ remotePort }) => remotePort));
  server.answer = (response) => (kept.has(response.socket.remotePort) ? fault(response) : json(response, "fresh"));
  expect((await api.request(GET)).body).toBe("fresh");
});

test("gives up on a server that is silent for 15 s", async () => {
  const server = await startApi();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  server.answer = () => vi.advanceTimersByTime(15_000);
  const error = await failureOf(apiOf(server).request(GET));
  expect([error.message, isTransient(error)]).toEqual([expect.stringContaining("no answer for 15 s"), true]);
});

test.each([
  ["broken YAML", `client-key-data: [${base64(admin.key)}\n: : "`],
  ["no context", `users: [{ name: a, user: { token: ${base64(admin.key)} } }]`],
  ["nothing", ""],
])("a kubeconfig with %s is a lasting error that does not quote it", async (_, text) => {
  const error = await failureOf(apiWith(async () => ({ kubeconfig: text })).request(GET));
  expect([error.code, isTransient(error)]).toEqual(["kubeconfig", false]);
  expect(inspect(error, { depth: 9 })).not.toContain(base64(admin.key).slice(0, 20));
});

test("a node's kubeconfig cannot run a program here", async () => {
  const [server, file] = [await startApi(), join(scratch(), "ran")];
  const text = kubeconfig(server.url, { exec: { command: "touch", args: [file] } });
  const error = await failureOf(apiWith(async () => ({ kubeconfig: text })).request(GET));
  expect([error.message, existsSync(file)]).toEqual([expect.stringContaining("`exec`"), false]);
});

test("fileApi resolves paths against the file, and keeps the server's own path", async () => {
  const [server, dir] = [await startApi("cp1", certificate("127.0.0.1", ca)), scratch()];
  const user = { "client-certificate": "admin.crt", "client-key": "./admin.key", token: "abc" };
  const config = kubeconfig(`${server.url}/k8s/c-1/`, user, { "certificate-authority": "ca.crt" });
  const files = { "ca.crt": ca.cert, "admin.crt": admin.cert, "admin.key": admin.key, config };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  await closing(fileApi(join(dir, "config"))).request(GET);
  expect(server.requests).toMatchObject([
    { url: "/k8s/c-1/version", user: "admin", headers: { authorization: "Bearer abc" } },
  ]);
  expect((await failureOf(closing(fileApi(join(dir, "absent"))).request(GET))).code).toBe("kubeconfig");
});

test("goes through the kubeconfig's proxy", async () => {
  const server = await startApi();
  const asked = [];
  const proxy = await listen((socket) =>
    socket.once("data", (head) => {
      asked.push(String(head).split("\r\n")[0]);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(connect(server.port, server.host).on("error", () => {})).pipe(socket);
    }),
  );
  const text = kubeconfig(server.url, inline(admin), {
    "certificate-authority-data": base64(ca.cert),
    "tls-server-name": "kubernetes",
    "proxy-url": `http://127.0.0.1:${proxy.port}`,
  });
  expect((await apiWith(async () => ({ kubeconfig: text })).request(GET)).body).toBe("cp1");
  expect(asked).toEqual([`CONNECT 127.0.0.1:${server.port} HTTP/1.1`]);
});
