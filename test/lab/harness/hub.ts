import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { access, mkdir, readFile, writeFile } from "node:fs/promises";
import { connect, createServer, type Server } from "node:net";
import { constants } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { messageOf, UpkeelError } from "../../../src/runtime/errors.ts";
import { erase, until } from "./commands.ts";
import { createDisk, execIn, killContainer, listContainers, startContainer, unmountDisks } from "./container.ts";
import { DISKS, HUB, MIRROR, namespaceFileOf, SERVED, STATE } from "./layout.ts";
import { buildCache, checkMachine, wantedVersions } from "./machine.ts";
import { createHubNetwork, endProcessesIn, inNetworkOf, listNetworks, removeNetwork } from "./network.ts";

/** Holds the id of the process that will take the lab down, or KEPT. */
const OWNER = join(STATE, "owner");
const KEPT = "kept";
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const GRACE = 5000;

/** Removes the whole lab, from whatever state it was left in. Only the cache stays. Call it from outside the hub. */
export async function takeDown(): Promise<void> {
  if (!existsSync(STATE)) return;
  // Without its namespace a lab has nothing to remove, and the tools may not be installed yet.
  if (existsSync(namespaceFileOf(HUB))) {
    // First, as a test in there may still be starting nodes.
    await endProcessesIn(HUB);
    await Promise.all((await listContainers()).map(killContainer));
    await unmountDisks();
    for (const node of await listNetworks()) if (node !== HUB) await removeNetwork(node);
    await removeNetwork(HUB);
  }
  await erase(DISKS, STATE);
}

/** Makes this process the owner of the machine's one lab, clearing away that of an owner who died. */
async function claim(): Promise<void> {
  await checkMachine();
  if (existsSync(OWNER)) {
    const owner = await readFile(OWNER, "utf8");
    if (owner === KEPT || existsSync(`/proc/${owner}`)) {
      throw new UpkeelError("lab-busy", `A lab is already up${owner === KEPT ? "" : `, run by process ${owner}`}.`, {
        fix: "Wait for it, or end it with `npx tsx test/lab/cli.ts down`.",
      });
    }
    await takeDown();
  }
  await mkdir(STATE, { recursive: true, mode: 0o700 });
  await writeFile(OWNER, `${process.pid}`, { flag: "wx" });
}

async function startHub(): Promise<void> {
  await erase(DISKS);
  await createHubNetwork();
  await createDisk(HUB, { init: "hub-init", files: ["node", "hub"], layers: [], volumes: { "/srv": SERVED } });
  await startContainer(HUB);
  await until("the hub's mirror", () => execIn(HUB, `curl -fsS ${MIRROR}/release/stable.txt`));
}

/** Brings up a hub that outlives this process, if `setUp` succeeds in it. */
export async function keepHub(versions: readonly string[], setUp: () => Promise<void>): Promise<void> {
  await claim();
  try {
    await buildCache(versions);
    await startHub();
    await setUp();
    await writeFile(OWNER, KEPT);
  } catch (error) {
    await takeDown();
    throw error;
  }
}

/** Runs a command in a hub that is up, on this terminal. Resolves to its exit status, as a shell would give it. */
export async function inside(command: readonly string[], stop?: AbortSignal): Promise<number> {
  const [file, ...args] = inNetworkOf(HUB, command);
  const child = spawn(file, args, { stdio: "inherit" });
  stop?.addEventListener("abort", () => {
    child.kill(stop.reason);
    setTimeout(() => child.kill("SIGKILL"), GRACE).unref();
  });
  await once(child, "exit");
  return child.signalCode ? statusOf(child.signalCode) : (child.exitCode ?? 1);
}

const statusOf = (signal: NodeJS.Signals) => 128 + constants.signals[signal];

/** A Unix socket belongs to no network namespace, so it carries the port across. */
async function expose(port: number): Promise<Server> {
  const socket = join(STATE, "exposed.sock");
  const [file, ...args] = inNetworkOf(HUB, ["socat", `UNIX-LISTEN:${socket},fork`, `TCP:127.0.0.1:${port}`]);
  spawn(file, args, { stdio: "ignore" });
  await until("the hub's end of the exposed port", () => access(socket));
  const server = createServer({ allowHalfOpen: true }, (client) => {
    // A connection that breaks at one end is closed at the other, which is all there is to do about it.
    pipeline(client, connect({ path: socket, allowHalfOpen: true }), client, () => {});
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error) => {
    throw new UpkeelError("lab-port", `Cannot offer the hub's port ${port} on this machine: ${messageOf(error)}.`);
  });
  return server;
}

export interface HubOptions {
  /** The Kubernetes versions to have in the cache. Defaults to `wantedVersions()`. */
  versions?: readonly string[];
  /** A port of the hub's loopback to offer under the same number on the machine's. */
  exposePort?: number;
}

/**
 * Prepares the machine, runs the command inside the hub, and takes the lab down however that ends.
 * Resolves to the status to exit with.
 */
export async function runInHub(command: readonly string[], options: HubOptions = {}): Promise<number> {
  await claim();
  const stopping = new AbortController();
  const stop = (signal: NodeJS.Signals) => stopping.abort(signal);
  let exposed: Server | undefined;
  try {
    await buildCache(options.versions ?? wantedVersions());
    // Until here a signal may simply end the process: nothing is up, and an unfinished part is built again.
    for (const signal of SIGNALS) process.on(signal, stop);
    await startHub();
    if (options.exposePort) exposed = await expose(options.exposePort);
    const status = stopping.signal.aborted ? 1 : await inside(command, stopping.signal);
    return stopping.signal.aborted ? statusOf(stopping.signal.reason) : status;
  } finally {
    exposed?.close();
    await takeDown();
    for (const signal of SIGNALS) process.off(signal, stop);
  }
}
