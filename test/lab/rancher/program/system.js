import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { dirname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

export const LAB_BIN = "/opt/lab/bin";

export const log = (level, message) =>
  console.error(`time="${new Date().toISOString().slice(0, 19)}Z" level=${level} msg=${JSON.stringify(message)}`);

export function fatal(message) {
  log("fatal", message);
  process.exit(1);
}

export const read = (path) => readFileSync(path, "utf8");

export function write(path, content) {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2), { mode: 0o600 });
}

export const run = (file, ...args) =>
  new Promise((resolve, reject) => {
    execFile(file, args, (error, stdout, stderr) =>
      error ? reject(new Error(stderr.trim() || error.message)) : resolve(stdout),
    );
  });

/** Tries for ever, as upstream does, and says now and then what it is waiting for. */
export async function persist(what, attempt) {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (tries % 10 === 0) log("info", `${what}: ${error.message}`);
      await delay(500);
    }
  }
}

export const flags = (values) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/** Resolves to the body, parsed if it is JSON. A refusal rejects with its `status`. */
export async function https(url, { body, type = "application/json", headers, ...options }) {
  const call = request(url, { ...options, headers: { "content-type": type, ...headers }, timeout: 60_000 });
  call.on("timeout", () => call.destroy(new Error("context deadline exceeded"))).end(body && JSON.stringify(body));
  const [response] = await once(call, "response");
  const text = Buffer.concat(await response.toArray()).toString();
  if (response.statusCode >= 300) throw Object.assign(new Error(text.slice(-300)), { status: response.statusCode });
  return text.startsWith("{") ? JSON.parse(text) : text;
}

const children = new Map();

/** Starts a process that dies with this one. Without a `logFile` it writes to the journal. */
export function child([file, ...args], { logFile, path = LAB_BIN, onExit }) {
  if (logFile) mkdirSync(dirname(logFile), { recursive: true });
  const output = logFile ? openSync(logFile, "a") : "inherit";
  const env = { ...process.env, PATH: `${path}:${process.env.PATH}` };
  const started = spawn("setpriv", ["--pdeathsig", "KILL", file, ...args], { stdio: ["ignore", output, output], env });
  children.set(file, started);
  started.on("exit", (code, signal) => onExit(signal ? `signal: ${signal}` : `exit status ${code}`));
}

/** Only etcd is given time, to write out what it holds. */
export async function stopChildren() {
  for (const started of children.values()) started.removeAllListeners("exit");
  for (const [file, started] of children) if (file !== "etcd") started.kill("SIGKILL");
  const etcd = children.get("etcd");
  if (etcd?.kill("SIGTERM")) await Promise.race([once(etcd, "exit"), delay(5000)]);
}
