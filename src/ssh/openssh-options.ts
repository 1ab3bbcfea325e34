import type { Address, SshConfig } from "../config/config.ts";
import { SECOND } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { sh } from "../runtime/shell.ts";
import { gist, loginRefused, unreachable } from "./failures.ts";
import { CONNECT_TIMEOUT, SILENCE_TIMEOUT } from "./link.ts";

export const PASSPHRASE_ENV = "UPKEEL_SSH_PASSPHRASE";

/** It answers for a key only, so that the passphrase never goes to a server that asks for a password. */
export const ASKPASS = `#!/bin/sh
case $1 in "Enter passphrase for "*) printf '%s\\n' "$${PASSPHRASE_ENV}" ;; *) exit 1 ;; esac
`;

export const options = (settings: Record<string, string | number>): string[] =>
  Object.entries(settings).flatMap(([name, value]) => ["-o", `${name}=${value}`]);

/** ssh splits an option's value into words and expands `%` in it. */
export const pathOption = (path: string): string => `"${path.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;

/** A client that only asks the master at `socket`: with no master it fails, and does not log in by itself. */
export const throughMaster = (socket: string): string[] =>
  options({ ControlPath: pathOption(socket), ControlMaster: "no", ProxyCommand: "false" });

export function proxyThrough(socket: string, jumpHost: string): string {
  const client = sh`ssh ${throughMaster(socket)}`.text.replaceAll("%", "%%");
  return `${client} -W '[%h]:%p' -- ${sh`${jumpHost}`.text.replaceAll("%", "%%")}`;
}

/** Whatever is not set here is left to ssh_config. */
export function loginOptions(ssh: SshConfig, { port, user }: Address): string[] {
  return [
    ...(user ? ["-l", user] : []),
    ...options({
      // BatchMode also stops ssh from asking for a passphrase.
      BatchMode: ssh.passphraseEnv ? "no" : "yes",
      NumberOfPasswordPrompts: 1,
      PasswordAuthentication: "no",
      KbdInteractiveAuthentication: "no",
      StrictHostKeyChecking: "yes",
      NoHostAuthenticationForLocalhost: "no",
      UserKnownHostsFile: pathOption(ssh.knownHosts),
      UpdateHostKeys: "no",
      ConnectTimeout: CONNECT_TIMEOUT / SECOND,
      ServerAliveInterval: SILENCE_TIMEOUT / SECOND / 3,
      ServerAliveCountMax: 2,
      ForwardAgent: "no",
      ForwardX11: "no",
      ClearAllForwardings: "yes",
      RequestTTY: "no",
      RemoteCommand: "none",
      ...(port && { Port: port }),
      ...(ssh.identityFile && { IdentityFile: pathOption(ssh.identityFile), IdentitiesOnly: "yes" }),
    }),
  ];
}

/** ssh exits with 255 whatever went wrong, so its words decide whether trying again can help. */
export function loginFailure(where: string, ssh: SshConfig, output: string): UpkeelError {
  const lasting = (code: string, message: string, fix: string) => new UpkeelError(code, message, { fix, output });
  if (/Host key verification failed/.test(output)) {
    let problem = `is not in ${ssh.knownHosts}`;
    if (/IDENTIFICATION HAS CHANGED/.test(output)) problem = `has changed from the one in ${ssh.knownHosts}`;
    if (/REVOKED HOST KEY/.test(output)) problem = `is revoked in ${ssh.knownHosts}`;
    const certificate = /Certificate invalid: .*/.exec(output)?.[0];
    const shown = /Server host (?:key|certificate): \S+ (SHA256:[\w+/]+)(?![\s\S]*Server host )/.exec(output)?.[1];
    return lasting(
      "ssh-host-key",
      `The host key of ${where}${shown ? ` (${shown})` : ""} ${problem}.${certificate ? ` ${certificate.trim()}.` : ""}`,
      "Compare the fingerprint with the machine's own. Only if they agree, put its key (`ssh-keyscan`) in that file, in place of any old one (`ssh-keygen -R`).",
    );
  }
  const words = output.replace(/^(debug\d:|OpenSSH_).*\n?/gm, "");
  if (/Permission denied \(|Too many authentication failures/.test(words)) {
    const keyProblem = /^(Load key|no such identity).*/m.exec(words)?.[0];
    if (keyProblem) {
      return lasting("ssh-identity", `Could not use the SSH key: ${gist(keyProblem)}.`, "Check ssh.identityFile.");
    }
    if (/Server accepts key/.test(output) && !/partial success/.test(output)) {
      return lasting(
        "ssh-identity",
        `${where} accepts the SSH key, but ssh could not unlock it.`,
        "Name the variable that holds its passphrase in ssh.passphraseEnv, or add the key to an agent.",
      );
    }
    return loginRefused(where, ssh.identityFile ? `the key ${ssh.identityFile}` : "every key that ssh has");
  }
  if (
    /Unable to negotiate|bad configuration option|Bad owner or perm|line \d+: |invalid characters|not found/i.test(
      words,
    )
  ) {
    return lasting("ssh-config", `ssh cannot connect to ${where}: ${gist(words)}.`, "Check ssh_config.");
  }
  return unreachable(where, words || "ssh ended");
}
