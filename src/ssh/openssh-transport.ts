import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { SshConfig } from "../config/config.ts";
import { formatDuration } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { jumpForbidden, unreachable } from "./failures.ts";
import { passphraseOf } from "./identity.ts";
import { CONNECT_TIMEOUT, formatAddress, type Transport } from "./link.ts";
import { logOf, OpensshLink, type SshProcess } from "./openssh-link.ts";
import {
  ASKPASS,
  loginFailure,
  loginOptions,
  options,
  PASSPHRASE_ENV,
  pathOption,
  proxyThrough,
} from "./openssh-options.ts";

/** ssh's ConnectTimeout ends with the key exchange, and the login that follows can hang too. */
const LOGIN_TIMEOUT = 2 * CONNECT_TIMEOUT;

/**
 * ssh runs this once its control socket is ready. What it leaves behind waits for our end of stdin to close, and so
 * ends the master even when this process is killed.
 */
const ON_LOGIN = "exec 3<&0; (cat <&3; kill 0) >/dev/null 2>&1 & echo ready";

/** In a session of its own, ssh has no terminal to prompt on, and its ProxyCommand can be stopped with it. */
function startSsh(args: string[], env: NodeJS.ProcessEnv, signal: AbortSignal): SshProcess {
  const child = spawn("ssh", args, { env, detached: true });
  const stop = () => {
    signal.removeEventListener("abort", stop);
    if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid);
  };
  signal.addEventListener("abort", stop);
  const exited = new Promise<number | null>((resolve, reject) => {
    child.once("close", resolve).once("error", (error) => {
      const fix = "`ssh.transport: openssh` needs the OpenSSH client on the PATH.";
      reject(new UpkeelError("ssh-config", `Could not start ssh: ${error.message}.`, { fix }));
    });
  });
  return { child, stop, exited: exited.finally(stop) };
}

/** The system's ssh, for certificates, ProxyCommand and all else that ssh_config can say. */
export function opensshTransport(ssh: SshConfig, env: NodeJS.ProcessEnv): Transport<OpensshLink> {
  function environment(dir: string, passphrase: string | undefined): NodeJS.ProcessEnv {
    // ssh runs its local commands with $SHELL, which for a service account is nologin.
    const base = { ...env, SHELL: "/bin/sh" };
    if (passphrase === undefined) return base;
    const askpass = join(dir, "askpass");
    writeFileSync(askpass, ASKPASS, { mode: 0o700 });
    return { ...base, SSH_ASKPASS: askpass, SSH_ASKPASS_REQUIRE: "force", [PASSPHRASE_ENV]: passphrase };
  }

  return {
    async connect(address, jump, signal) {
      const where = formatAddress(address);
      const passphrase = passphraseOf(ssh, env);
      const dir = mkdtempSync(join(tmpdir(), "upkeel-ssh-"));
      const removeDir = () => {
        signal.removeEventListener("abort", removeDir);
        rmSync(dir, { recursive: true, force: true });
      };
      const socket = join(dir, "control");
      const sshEnv = environment(dir, passphrase);
      const start = (args: string[]) => startSsh(args, sshEnv, signal);
      const login = loginOptions(ssh, address);
      if (jump) login.push(...options({ ProxyCommand: proxyThrough(jump.master.socket, jump.master.host) }));
      const asMaster = options({
        ControlPath: pathOption(socket),
        ControlMaster: "yes",
        ControlPersist: "no",
        PermitLocalCommand: "yes",
        LocalCommand: ON_LOGIN,
        // The first level that shows the fingerprint of a host key that is refused.
        LogLevel: "DEBUG",
      });
      const master = start(["-N", ...asMaster, ...login, "--", address.host]);
      const log = logOf(master);
      signal.addEventListener("abort", removeDir);
      master.exited.then(removeDir, removeDir);

      let deadline: NodeJS.Timeout | undefined;
      return new Promise<OpensshLink>((resolve, reject) => {
        deadline = setTimeout(() => {
          reject(unreachable(where, `no login in ${formatDuration(LOGIN_TIMEOUT)}`));
          master.stop();
        }, LOGIN_TIMEOUT);
        master.child.stdout.once("data", () =>
          resolve(new OpensshLink({ where, host: address.host, socket, login, process: master, start })),
        );
        const failure = () =>
          jump?.forbidsForwarding && /forwarding request failed/.test(log())
            ? jumpForbidden(jump.master.where, where)
            : loginFailure(where, ssh, log());
        master.exited.then(() => reject(failure()), reject);
      }).finally(() => clearTimeout(deadline));
    },
  };
}
