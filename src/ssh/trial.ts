import type { Address, SshConfig } from "../config/config.ts";
import { sh } from "../runtime/shell.ts";
import { openConnections } from "./connections.ts";

/** Logs in to each machine and becomes root there. Gives each one's error, or undefined where all went well. */
export async function tryLogins(
  ssh: SshConfig,
  env: NodeJS.ProcessEnv,
  addresses: readonly Address[],
): Promise<unknown[]> {
  const connections = openConnections(ssh, env);
  const trials = await Promise.allSettled(addresses.map((address) => connections.to(address).run(sh`true`)));
  connections.close();
  return trials.map((trial) => (trial.status === "rejected" ? trial.reason : undefined));
}
