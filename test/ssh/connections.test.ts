import { once } from "node:events";
import { existsSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import ssh2 from "ssh2";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { explain, isTransient } from "../../src/runtime/errors.ts";
import { sh } from "../../src/runtime/shell.ts";
import {
  connectWith,
  failureOf,
  listen,
  newKey,
  scratch,
  startMachine,
  startServer,
  trust,
  until,
  userKey,
} from "./server.ts";

const locked = userKey.privateKey.export({ type: "sec1", format: "pem", cipher: "aes-128-cbc", passphrase: "sesame" });
const fakeTimers = () => vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
afterEach(() => vi.useRealTimers());

async function login(ssh) {
  const server = await startServer();
  return connectWith(trust(server), ssh).to(server.address).run(sh`true`);
}

async function startAgent() {
  const path = join(scratch(), "agent");
  const agent = createServer((socket) => {
    const protocol = new ssh2.AgentProtocol(false);
    protocol.on("identities", (request) => protocol.getIdentitiesReply(request, [userKey.parsed]));
    protocol.on("sign", (request, _key, data) => protocol.signReply(request, userKey.parsed.sign(data)));
    socket.pipe(protocol).pipe(socket);
  });
  await once(agent.listen(path), "listening");
  onTestFinished(() => agent.close());
  return { SSH_AUTH_SOCK: path };
}

test.each([
  ["an encrypted key", { key: locked, passphraseEnv: "PASS", env: { PASS: "sesame" } }],
  ["a key saved with a BOM and CRLF", { key: `\uFEFF${userKey.pem.replaceAll("\n", "\r\n")}` }],
])("logs in with %s", async (_, ssh) => {
  expect((await login(ssh)).code).toBe(0);
});

test("turns to the agent when there is no key, or only a locked one", async () => {
  const env = await startAgent();
  expect((await login({ identityFile: undefined, env })).code).toBe(0);
  expect((await login({ key: locked, env })).code).toBe(0);
});

test.each([
  ["a key that is not authorised", { key: newKey().pem }, "authorized_keys"],
  ["a locked key", { key: locked }, "ssh.passphraseEnv"],
  ["a wrong passphrase", { key: locked, passphraseEnv: "PASS", env: { PASS: "wrong" } }, "passphrase"],
  ["an unset passphrase", { key: locked, passphraseEnv: "PASS" }, "PASS, which is not set"],
  ["a public key", { key: userKey.line }, "is a public key"],
  ["no key and no agent", { identityFile: undefined }, "SSH_AUTH_SOCK"],
  ["a dead agent", { identityFile: undefined, env: { SSH_AUTH_SOCK: join(import.meta.dirname, "none") } }, "SSH agent"],
  ["no ssh to run", { transport: "openssh", env: { PATH: import.meta.dirname } }, "OpenSSH client"],
])("%s is a lasting error", async (_, ssh, words) => {
  const error = await failureOf(login(ssh));
  expect([isTransient(error), explain(error)]).toEqual([false, expect.stringContaining(words)]);
});

test("a machine that is down is a transient error", async () => {
  const { machine, stop } = await startMachine();
  stop();
  const error = await failureOf(machine.run(sh`true`));
  expect([error.code, isTransient(error)]).toEqual(["ssh-unreachable", true]);
});

test("gives up on a port that never greets", async () => {
  fakeTimers();
  const { host, port } = await listen(() => vi.advanceTimersByTime(15_000));
  const error = await failureOf(connectWith("").to({ host, port }).run(sh`true`));
  expect([error.message, isTransient(error)]).toEqual([expect.stringContaining("Timed out"), true]);
});

test("notices a link that has been silent for 15 s", async () => {
  const server = await startServer();
  const started = join(server.dir, "started");
  const path = await listen((socket) => {
    const onward = connect(server.port, server.host).on("error", () => {});
    socket.pipe(onward).pipe(socket);
  });
  fakeTimers();
  const machine = connectWith(trust(path)).to({ host: path.host, port: path.port });
  const running = failureOf(machine.run(sh`touch ${started}; while [ -e ${started} ]; do sleep 0.05; done`));
  await until(() => existsSync(started));
  vi.advanceTimersByTime(15_000);
  const error = await running;
  expect([error.message, isTransient(error)]).toEqual([expect.stringContaining("no answer for 15 s"), true]);
});

test("many machines share one login to the jump host, and log in a few at a time", async () => {
  const [jump, server] = await Promise.all([startServer(), startServer({ maxSessions: 99 })]);
  const connections = connectWith(trust(jump) + trust(server), { jump: jump.address });
  const machines = Array.from({ length: 14 }, (_, n) => connections.to({ ...server.address, user: `user${n}` }));
  await Promise.all(machines.map((machine) => machine.run(sh`true`)));
  expect([jump.seen.logins, jump.seen.forwards, server.seen.logins]).toEqual([1, 14, 14]);
  expect(server.seen.mostPending).toBeLessThan(10);
  connections.close();
  await until(() => jump.sockets.size + server.sockets.size === 0);
});

test.each([
  ["its key is unknown", {}, false, "ssh-host-key"],
  ["it forbids forwarding", { forwarding: false }, true, "ssh-jump"],
])("goes no further than a jump host when %s", async (_, options, known, code) => {
  const [jump, server] = await Promise.all([startServer(options), startServer()]);
  const connections = connectWith(trust(server) + (known ? trust(jump) : ""), { jump: jump.address });
  const error = await failureOf(connections.to(server.address).run(sh`true`));
  expect([error.code, isTransient(error), server.seen.authAttempts]).toEqual([code, false, 0]);
  expect(error.message).toContain(String(jump.port));
});

test("close ends a login that is under way, and allows no other", async () => {
  const connections = connectWith("");
  const { host, port, sockets } = await listen((socket) => {
    socket.resume();
    connections.close();
  });
  const machine = connections.to({ host, port });
  expect((await failureOf(machine.run(sh`true`))).code).toBe("ssh-closed");
  expect((await failureOf(machine.run(sh`true`))).code).toBe("ssh-closed");
  await until(() => sockets.size === 0);
});
