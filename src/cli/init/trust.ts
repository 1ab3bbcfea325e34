import type { Address, SshConfig } from "../../config/config.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { fingerprint, keyType, knownName, readKnownHost, recordKeys, UnknownHostKey } from "../../ssh/known-hosts.ts";
import { tryLogins } from "../../ssh/trial.ts";
import { table } from "../table.ts";
import { type Ask, isYes } from "../terminal.ts";

export interface Trust {
  ssh: SshConfig;
  env: NodeJS.ProcessEnv;
  /** The user's own known_hosts. What it trusts is not asked about again, and what it objects to is refused. */
  ownFile: string;
  /** The fingerprints given with --trust. */
  vouched: readonly string[];
  ask?: Ask;
  say(...lines: string[]): void;
}

async function isNew(unknown: UnknownHostKey, { ownFile, vouched }: Trust): Promise<boolean> {
  if (vouched.includes(fingerprint(unknown.key))) return false;
  const objection = (await readKnownHost(ownFile, unknown.machine.host, unknown.machine.port)).objection(unknown.key);
  if (objection && !(objection instanceof UnknownHostKey)) throw objection;
  return objection !== undefined;
}

async function confirm(keys: readonly UnknownHostKey[], trust: Trust): Promise<void> {
  const fresh: UnknownHostKey[] = [];
  for (const key of keys) if (await isNew(key, trust)) fresh.push(key);
  trust.say(
    ...table(
      keys.map((each) => [
        `  ${knownName(each.machine)}`,
        keyType(each.key),
        fingerprint(each.key),
        fresh.includes(each) ? "new" : "trusted",
      ]),
    ),
  );
  if (fresh.length === 0) return;
  trust.say("On a machine's console, this prints its own: cat /etc/ssh/ssh_host_*_key.pub | ssh-keygen -lf -");
  if (isYes(await trust.ask?.("Do the new fingerprints match the machines' own? [y/N]"))) return;
  throw new UpkeelError("not-trusted", "A new host key was not confirmed, so no configuration was written.", {
    fix: "Compare each fingerprint with the machine's own. Then answer yes, or give them with --trust SHA256:…,SHA256:…",
  });
}

/** As `tryLogins`, once every host key has been confirmed and recorded. No login is tried before that. */
export async function meet(addresses: readonly Address[], trust: Trust): Promise<unknown[]> {
  const recorded = new Set<string>();
  // A jump host's key comes up first, and only then those of the machines behind it.
  for (;;) {
    const errors = await tryLogins(trust.ssh, trust.env, addresses);
    const named = errors
      .filter((error) => error instanceof UnknownHostKey)
      .map((key) => [knownName(key.machine), key] as const);
    const unknown = new Map(named.filter(([name]) => !recorded.has(name)));
    if (unknown.size === 0) return errors;
    trust.say("Host keys:");
    await confirm([...unknown.values()], trust);
    await recordKeys(trust.ssh.knownHosts, [...unknown.values()]);
    for (const name of unknown.keys()) recorded.add(name);
  }
}
