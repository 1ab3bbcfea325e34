import { existsSync } from "node:fs";
import { lstat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ClusterConfig } from "../../config/config.ts";
import { findCluster } from "../../config/find-cluster.ts";
import { parseConfig } from "../../config/load.ts";
import { withCluster } from "../../runs/context.ts";
import { explain, messageOf, UpkeelError } from "../../runtime/errors.ts";
import { counted } from "../../runtime/words.ts";
import { gatherAnswers, type InitOptions } from "../init/answers.ts";
import { drafter } from "../init/draft.ts";
import { meet, type Trust } from "../init/trust.ts";
import { slackManifest } from "../manifest.ts";
import { type Ask, asking, commentary, print, report, type Terminal } from "../terminal.ts";

async function refuseExisting(file: string): Promise<void> {
  if (!(await lstat(file).catch(() => undefined))) return;
  throw new UpkeelError("config-exists", `${file} is there already, and init overwrites nothing.`, {
    fix: "For another cluster, add --config other.yaml and copy its section over.",
  });
}

/** With no agent, the key that ssh itself would try first. */
function usualKey({ env }: Terminal, { transport }: InitOptions, home: string): string | undefined {
  if (env.SSH_AUTH_SOCK || transport === "openssh") return undefined;
  const key = ["id_ed25519", "id_ecdsa", "id_rsa"].map((name) => join(home, ".ssh", name)).find(existsSync);
  if (key) return key;
  throw new UpkeelError("ssh-identity", "There is no SSH agent, and no key in ~/.ssh.", {
    fix: "Name the key with --identity-file.",
  });
}

/** The usual fixes name keys of a file that is not there yet. */
function inFlags(error: unknown): unknown {
  if (!(error instanceof UpkeelError)) return error;
  const fix = error.details.fix
    ?.replace("ssh.user", "the user in the address")
    .replace("ssh.identityFile", "--identity-file")
    .replace("ssh.passphraseEnv", "--passphrase-env")
    .replace("ssh.transport: ", "--transport ");
  return new UpkeelError(error.code, error.message, { ...error.details, fix });
}

async function discover(terminal: Terminal, cluster: ClusterConfig, trust: Trust) {
  const [refusal] = await meet(cluster.hosts, trust);
  if (refusal) throw inFlags(refusal);
  const openCluster = await terminal.clusterOpener();
  const { distribution, version, nodes } = await withCluster(openCluster(cluster), (opened) => opened.overview());
  trust.say(`Found ${distribution} ${version} with ${counted(nodes.length, "node")}.`);
  const machines = nodes.flatMap(({ name, controlPlane, login }) => (login ? [{ name, controlPlane, login }] : []));
  const errors = await meet(
    machines.map(({ login }) => login),
    trust,
  );
  const tried = machines.map((node, index) => ({
    ...node,
    problem: errors[index] ? explain(errors[index]) : undefined,
  }));
  return { distribution, version, nodes: tried };
}

async function write(terminal: Terminal, options: InitOptions, typedAddress?: string, ask?: Ask) {
  const { env } = terminal;
  const [file, home] = [options.config, env.HOME || homedir()];
  const answers = await gatherAnswers(options, typedAddress, ask);
  const identityFile = options.identityFile ?? usualKey(terminal, options, home);
  const draft = drafter({ ...options, identityFile }, answers, home);
  const cluster = findCluster(parseConfig(draft({ hosts: [answers.address] }), { file, home }), answers.name);
  const found = await discover(terminal, cluster, {
    ssh: cluster.ssh,
    env,
    ownFile: join(home, ".ssh/known_hosts"),
    vouched: options.trust ?? [],
    ask,
    say: (...lines) => print(commentary(terminal, options), lines),
  });
  // Several, so that the cluster can still be reached while one of them is down.
  const others = found.nodes.filter(({ controlPlane, problem }) => controlPlane && !problem).map(({ login }) => login);
  const text = draft({ hosts: [answers.address, ...others], distribution: found.distribution });
  await writeFile(file, text, { flag: "wx" }).catch((error) => {
    throw new UpkeelError("config-unwritten", `Could not write ${file}: ${messageOf(error)}.`);
  });
  return { file, cluster: cluster.name, ...found };
}

export async function init(terminal: Terminal, options: InitOptions, address?: string): Promise<number> {
  await refuseExisting(options.config);
  const made = await asking(terminal, (ask) =>
    write(terminal, options, address, terminal.stdin.isTTY ? ask : undefined),
  );
  const problems = made.nodes.flatMap(({ name, problem }) => (problem ? [`  ${name}: ${problem}`] : []));
  const manifest = await slackManifest();
  report(terminal, options, { ...made, manifest }, [
    `Wrote ${made.file} with the cluster ${made.cluster}. The Slack app's manifest:`,
    "",
    ...manifest.split("\n"),
    ...(problems.length
      ? ["Mend these before an upgrade. nodes.<name>.address gives a node another address.", ...problems, ""]
      : []),
    "Next: make the Slack app from the manifest, set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, and run `upkeel doctor`.",
  ]);
  return 0;
}
