import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { child, fatal, flags, LAB_BIN, persist, run } from "./system.js";

const ENDPOINT = "http://127.0.0.1:2399";
const SCRATCH = "/var/lib/containerd/kine";
const SNAPSHOT = `${SCRATCH}/snapshot`;

async function keepSaving(state) {
  const sqlite = spawn("sqlite3", ["-bail", state], { stdio: ["pipe", "pipe", "inherit"] });
  sqlite.on("exit", () => fatal(`${state} could not be written`));
  const execute = (sql) => sqlite.stdin.write(`${sql}\n`) && once(sqlite.stdout, "data");
  await execute("create table if not exists etcd (id integer primary key, snapshot blob); pragma journal_mode = wal;");
  for (;;) {
    await persist("Saving state.db", () =>
      run(`${LAB_BIN}/etcdctl`, "--endpoints", ENDPOINT, "snapshot", "save", SNAPSHOT),
    );
    await execute(`replace into etcd values (1, readfile('${SNAPSHOT}')) returning id;`);
    await delay(1000);
  }
}

/**
 * In place of kine: an etcd that starts from the snapshot kept in `state.db`, and puts a new one there each second.
 * So `state.db` and its log are real SQLite, and alone hold the cluster, but a stop loses the last second's writes.
 */
export async function startKine({ data }) {
  const state = `${data}/server/db/state.db`;
  rmSync(SCRATCH, { recursive: true, force: true });
  for (const directory of [SCRATCH, `${data}/server/db`]) mkdirSync(directory, { recursive: true });
  if (existsSync(state)) {
    await run("sqlite3", state, `select writefile('${SNAPSHOT}', snapshot) from etcd`);
    await run(`${LAB_BIN}/etcdutl`, "snapshot", "restore", SNAPSHOT, "--data-dir", `${SCRATCH}/etcd`);
  }
  const urls = { "listen-client-urls": ENDPOINT, "advertise-client-urls": ENDPOINT };
  const onExit = (how) => fatal(`kine exited: ${how}`);
  child(["etcd", ...flags({ "data-dir": `${SCRATCH}/etcd`, "log-level": "error", ...urls })], { onExit });
  keepSaving(state);
  return ENDPOINT;
}
