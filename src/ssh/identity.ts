import { readFile } from "node:fs/promises";
import ssh2, { type ConnectConfig } from "ssh2";
import type { SshConfig } from "../config/config.ts";
import { messageOf, UpkeelError } from "../runtime/errors.ts";

export interface Identity {
  /** For messages. */
  name: string;
  credentials: Pick<ConnectConfig, "privateKey" | "passphrase" | "agent">;
}

const unusable = (message: string, fix: string) => new UpkeelError("ssh-identity", message, { fix });

export function passphraseOf({ passphraseEnv }: SshConfig, env: NodeJS.ProcessEnv): string | undefined {
  if (!passphraseEnv) return undefined;
  if (env[passphraseEnv]) return env[passphraseEnv];
  throw unusable(`ssh.passphraseEnv names ${passphraseEnv}, which is not set.`, "Set it to the key's passphrase.");
}

/** What ssh2 logs in with: the key file, or else the agent. */
export async function loadIdentity(ssh: SshConfig, env: NodeJS.ProcessEnv): Promise<Identity> {
  const file = ssh.identityFile;
  const agent = env.SSH_AUTH_SOCK ? { name: "the agent's keys", credentials: { agent: env.SSH_AUTH_SOCK } } : undefined;
  if (!file) {
    if (agent) return agent;
    throw unusable("There is no SSH key to log in with.", "Set ssh.identityFile, or SSH_AUTH_SOCK for an agent.");
  }
  const text = await readFile(file, "utf8").catch((error) => {
    throw unusable(`Could not read the SSH key ${file}: ${messageOf(error)}.`, "Check ssh.identityFile.");
  });
  const privateKey = text.trim();
  const passphrase = passphraseOf(ssh, env);
  const key = ssh2.utils.parseKey(privateKey, passphrase);
  if (key instanceof Error) {
    // As with ssh itself, a locked key is of use once it has been added to the agent.
    if (agent && /no passphrase given/.test(key.message)) return agent;
    throw unusable(
      `Could not use the SSH key ${file}: ${key.message}.`,
      /passphrase/.test(key.message)
        ? "Name the variable that holds its passphrase in ssh.passphraseEnv, or add the key to an agent."
        : "Give a private key in OpenSSH's format, or set `ssh.transport: openssh`.",
    );
  }
  if (!key.isPrivateKey()) throw unusable(`${file} is a public key.`, "Give the private key as ssh.identityFile.");
  return { name: `the key ${file}`, credentials: { privateKey, passphrase } };
}
