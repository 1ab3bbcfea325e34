import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { sh } from "../../src/runtime/shell.ts";
import { SSHD_LAYER } from "../lab/harness/machine.ts";
import { listen, scratch, until } from "./server.ts";

/** One user for each of these, named after it. */
export const SHELLS = ["sh", "bash", "zsh", "fish", "tcsh"];

export const keygen = (...args) => execFileSync("ssh-keygen", ["-q", ...args], { stdio: "pipe", encoding: "utf8" });

export function makeKey(path, passphrase = "") {
  keygen("-t", "ed25519", "-N", passphrase, "-a", "1", "-f", path);
  return readFileSync(`${path}.pub`, "utf8");
}

/** The processes whose command line or environment has the text. */
export function processesWith(text) {
  const has = (pid, file) => readFileSync(`/proc/${pid}/${file}`, "utf8").includes(text);
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && (has(pid, "cmdline") || has(pid, "environ"));
    } catch {
      return false;
    }
  });
}

/**
 * A real sshd on loopback. Its programs, users, sudoers and noexec /tmp exist only in its own mount namespace.
 * `ops` has sudo and a banner; `guest` would have to type a password.
 */
export async function startSshd(authorizedKeys, { config = "", host = "127.0.0.1", hostCa = undefined } = {}) {
  const dir = scratch();
  chmodSync(dir, 0o755);
  mkdirSync(join(dir, "home"));
  const hostKey = makeKey(join(dir, "host"));
  if (hostCa) keygen("-s", hostCa, "-h", "-I", "node", "-n", host, join(dir, "host.pub"));
  const { port, stop } = await listen(() => {}, host);
  stop();
  const users = [["root", "bash"], ["sshd", "false"], ["ops", "bash"], ["guest", "bash"], ...SHELLS.map((s) => [s, s])];
  const files = {
    passwd: users.map(([name, shell], n) => `${name}:x:${n && 61000 + n}:${n && 65534}::${dir}/home:/bin/${shell}\n`),
    shadow: users.map(([name]) => `${name}:*:20000::::::\n`),
    sudoers: [
      "Defaults !fqdn, !syslog, use_pty\n",
      `ops,${SHELLS} ALL=(root) NOPASSWD: ALL\n`,
      "guest ALL=(root) ALL\n",
    ],
    authorized_keys: [authorizedKeys],
    "home/.bashrc": ["echo 'Welcome to the node'; echo 'Activity is logged' >&2\n"],
    banner: ["Authorised use only\n"],
    sshd_config: [
      `ListenAddress [${host}]:${port}\nHostKey ${dir}/host\nAuthorizedKeysFile ${dir}/authorized_keys\n`,
      `Banner ${dir}/banner\nPidFile none\nStrictModes no\nUsePAM no\n`,
      hostCa ? `HostCertificate ${dir}/host-cert.pub\n` : "",
      config,
    ],
  };
  for (const [name, parts] of Object.entries(files)) writeFileSync(join(dir, name), parts.join(""), { mode: 0o444 });
  const script = sh`set -e
for top in usr etc; do mount -t overlay -o lowerdir=${SSHD_LAYER}/$top:/$top overlay /$top; done
for file in passwd shadow sudoers; do mount --bind ${dir}/$file /etc/$file; done
mount -t tmpfs -o mode=755 none /run; mkdir /run/sshd
mount --rbind /tmp /tmp; mount -o remount,bind,noexec /tmp
exec /usr/sbin/sshd -D -e -f ${dir}/sshd_config`;
  // In its own PID namespace, every process that sshd has started ends with it.
  const sshd = spawn("unshare", ["--mount", "--pid", "--kill-child", "sh", "-c", script.text]);
  const exited = once(sshd, "exit");
  onTestFinished(() => sshd.kill("SIGKILL") && exited);
  let log = "";
  sshd.stderr.on("data", (chunk) => {
    log += chunk;
  });
  await until(() => log.includes("Server listening") || sshd.exitCode !== null);
  if (sshd.exitCode !== null) throw new Error(`sshd did not start: ${log}`);

  const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
  return {
    dir,
    address: { host, port },
    known: `[${host}]:${port} ${hostKey}`,
    fingerprint: keygen("-l", "-f", join(dir, "host.pub")).split(" ")[1],
    count: (words) => log.split(words).length - 1,
    /** Kills the sshd of each of root's connections. */
    cut() {
      for (const pid of childrenOf(childrenOf(sshd.pid)[0])) {
        if (readFileSync(`/proc/${pid}/comm`, "utf8").startsWith("sshd")) process.kill(Number(pid), "SIGKILL");
      }
    },
  };
}
