import { spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import ssh2 from "ssh2";
import { onTestFinished, vi } from "vitest";
import { openConnections } from "../../src/ssh/connections.ts";

export function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "upkeel-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export function newKey(privateKey = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey) {
  const pem = privateKey.export({ type: privateKey.asymmetricKeyType === "ec" ? "sec1" : "pkcs1", format: "pem" });
  const parsed = ssh2.utils.parseKey(pem);
  const blob = parsed.getPublicSSH();
  return { privateKey, pem, parsed, blob, line: `${parsed.type} ${blob.toString("base64")}` };
}

export const userKey = newKey();
export const hostKey = newKey();

/** A TCP server on loopback, for the length of the test. */
export async function listen(onSocket, host = "127.0.0.1") {
  const sockets = new Set();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    onSocket(socket);
  });
  await once(server.listen(0, host), "listening");
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  const stop = () => {
    server.close();
    cut();
  };
  onTestFinished(stop);
  return { host, port: server.address().port, sockets, cut, stop };
}

/** ssh2's own server in front of real bash. Its `id` and `sudo` are shims, so it behaves alike for any user. */
export async function startServer(options = {}) {
  const { uid = 1000, sudo = 'shift; exec "$@"', profile = "", forwarding = true, maxSessions = 10 } = options;
  const dir = scratch();
  const bin = join(dir, "bin");
  mkdirSync(bin);
  writeFileSync(join(bin, "id"), `#!/bin/sh\necho ${uid}\n`, { mode: 0o755 });
  writeFileSync(join(bin, "sudo"), `#!/bin/sh\n${sudo}\n`, { mode: 0o755 });
  const seen = {
    logins: 0,
    authAttempts: 0,
    sessions: 0,
    refusedSessions: 0,
    forwards: 0,
    commands: [],
    mostPending: 0,
  };
  let accepted = 0;

  function exec(channel, command, free) {
    seen.commands.push(command);
    const child = spawn("/bin/sh", ["-c", `${profile}\n${command}`], { env: { PATH: `${bin}:${process.env.PATH}` } });
    channel.on("error", () => {}).pipe(child.stdin.on("error", () => {}));
    child.stdout.pipe(channel, { end: false });
    // ssh2's server stalls when both outputs wait for the window, so stderr is sent last.
    const stderr = [];
    child.stderr.on("data", (chunk) => stderr.push(chunk));
    channel.on("close", () => {
      for (const stream of child.stdio) stream.destroy();
    });
    child.on("close", (code) => {
      free();
      channel.write("", () =>
        channel.stderr.write(Buffer.concat(stderr), () => {
          if (code !== null && options.exitStatus !== false) channel.exit(code);
          channel.end();
        }),
      );
    });
  }

  const server = new ssh2.Server({ hostKeys: options.hostKeys ?? [hostKey.pem] }, (client) => {
    client.on("error", () => {});
    client.on("authentication", (context) => {
      seen.authAttempts++;
      const { method, key, signature, blob, hashAlgo } = context;
      if (method !== "publickey" || !key.data.equals(userKey.blob)) return context.reject(["publickey"]);
      if (signature && userKey.parsed.verify(blob, signature, hashAlgo) !== true) return context.reject();
      context.accept();
    });
    client.on("ready", () => seen.logins++);
    client.on("session", (accept, reject) => {
      if (seen.sessions >= maxSessions) {
        seen.refusedSessions++;
        return reject();
      }
      seen.sessions++;
      accept().on("exec", (start, _, { command }) => exec(start(), command, () => seen.sessions--));
    });
    if (!forwarding) return;
    client.on("tcpip", (accept, reject, { destIP, destPort }) => {
      seen.forwards++;
      const socket = connect({ host: destIP, port: destPort, noDelay: true }).once("error", reject);
      socket.on("connect", () => {
        const channel = accept().on("error", () => {});
        socket.off("error", reject).on("error", () => channel.close());
        socket.pipe(channel).pipe(socket);
      });
    });
  });
  const tcp = await listen((socket) => {
    seen.mostPending = Math.max(seen.mostPending, ++accepted - seen.logins);
    server.injectSocket(socket);
  }, options.host);
  return { ...tcp, dir, seen, address: { host: tcp.host, port: tcp.port } };
}

export const trust = ({ host, port }, key = hostKey) => `[${host}]:${port} ${key.line}\n`;

export function connectWith(knownHosts, { key = userKey.pem, env = {}, ...ssh } = {}) {
  const dir = scratch();
  const config = { user: "ops", identityFile: join(dir, "key"), knownHosts: join(dir, "known_hosts") };
  writeFileSync(config.identityFile, key);
  writeFileSync(config.knownHosts, knownHosts);
  const connections = openConnections({ transport: "ssh2", ...config, ...ssh }, env);
  onTestFinished(() => connections.close());
  return connections;
}

export async function startMachine(options = {}) {
  const server = await startServer(options);
  const connections = connectWith(trust(server));
  return { ...server, connections, machine: connections.to(server.address) };
}

/** The error that a promise rejects with. */
export const failureOf = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`Expected a failure, got ${JSON.stringify(value)}`)),
    (error) => error,
  );

export const until = (condition) => vi.waitUntil(condition, { timeout: 20_000, interval: 10 });
