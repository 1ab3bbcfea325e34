import { UpkeelError } from "../runtime/errors.ts";

/** The end of some output, on one line. */
export const gist = (output: string): string => output.slice(-400).trim().replace(/\s+/g, " ").replace(/\.$/, "");

export const unreachable = (where: string, reason: string) =>
  new UpkeelError("ssh-unreachable", `Could not connect to ${where} over SSH: ${gist(reason)}.`, {
    transient: true,
    fix: "Check that the machine is up, and that its address and SSH port can be reached from here.",
  });

export const lost = (where: string, reason: string) =>
  new UpkeelError("ssh-lost", `The command on ${where} gave no exit status: ${gist(reason)}.`, {
    transient: true,
    fix: "It may or may not have run.",
  });

export const closed = (where: string) => new UpkeelError("ssh-closed", `The SSH connection to ${where} was closed.`);

export const loginRefused = (where: string, offered: string) =>
  new UpkeelError("ssh-auth", `${where} refused the login with ${offered}.`, {
    fix: "Check ssh.user and ssh.identityFile, and that the public key is in that user's authorized_keys.",
  });

export const dialFailed = (where: string, target: string, reason: string) =>
  new UpkeelError("ssh-dial", `Could not reach ${target} from ${where}: ${gist(reason)}.`, { transient: true });

export const jumpForbidden = (jump: string, where: string) =>
  new UpkeelError("ssh-jump", `The jump host ${jump} forbids forwarding to ${where}.`, {
    fix: "Allow it there with AllowTcpForwarding and PermitOpen in sshd_config.",
  });

/** Why a login that succeeded never got as far as a root bash. */
export function notStarted(where: string, code: number, output: string): UpkeelError {
  if (/sudo.*(password is required|terminal is required|authentication is required|no tty present)/i.test(output)) {
    return new UpkeelError("ssh-sudo-password", `sudo on ${where} wants a password.`, {
      output,
      fix: "Give the user a sudoers rule with `ALL=(root) NOPASSWD: ALL`, or log in as root.",
    });
  }
  if (/sudo:|sudoers|not allowed to execute|may not run sudo/.test(output)) {
    return new UpkeelError("ssh-sudo", `Could not become root on ${where}: ${gist(output)}.`, {
      output,
      fix: "The user needs sudo with `NOPASSWD: ALL` and without `requiretty`. Or log in as root.",
    });
  }
  return new UpkeelError(
    "ssh-shell",
    `Could not start bash on ${where} (exit ${code}): ${gist(output) || "no output"}.`,
    {
      output,
      transient: /System is (booting|going down)|temporarily unavailable|Cannot allocate memory/.test(output),
      fix: "The user needs a login shell that runs commands, and the machine needs bash.",
    },
  );
}
