import pLimit from "p-limit";
import type { ClusterConfig, Config } from "../../config/config.ts";
import { findCluster } from "../../config/find-cluster.ts";
import { loadConfig } from "../../config/load.ts";
import { pagingUrl } from "../../runs/paging.ts";
import { readVariable } from "../../runtime/env.ts";
import { counted } from "../../runtime/words.ts";
import { withDatabase } from "../database.ts";
import { attempt, type Checkup, failed, passed } from "../doctor/checkup.ts";
import { checkCluster } from "../doctor/cluster.ts";
import { checkSlack } from "../doctor/slack.ts";
import { table } from "../table.ts";
import { type Options, report, type Terminal } from "../terminal.ts";

const CLUSTERS_AT_ONCE = 4;

const checkDatabase = (terminal: Terminal, options: Options): Promise<Checkup> =>
  attempt({ kind: "database", subject: "" }, "Check DATABASE_URL, or UPKEEL_DATA_DIR if there is none.", () =>
    withDatabase(terminal, options, async (database) =>
      database.embedded
        ? "The embedded one opens. It serves one replica; for more, set DATABASE_URL."
        : "PostgreSQL answers, and has upkeel's tables.",
    ),
  );

/** Nothing reads these before a failure has to be paged, or a gate asked, which is a bad time to learn of it. */
function faultyVariables(clusters: readonly ClusterConfig[], env: Terminal["env"]): Checkup[] {
  const urls = clusters.flatMap(({ paging }) => paging?.urlEnv ?? []);
  const tokens = clusters.flatMap(({ hooks }) => Object.values(hooks).flat()).flatMap(({ tokenEnv }) => tokenEnv ?? []);
  return [...new Set([...urls, ...tokens])].flatMap((name) => {
    const topic = { kind: "config", subject: name } as const;
    if (!readVariable(env, name))
      return failed(topic, "upkeel.yaml names it, and it is not set.", "Set it for the bot.");
    if (!urls.includes(name) || pagingUrl(env, name)) return [];
    return failed(topic, "It is not an http or https URL, so no page would be sent.", "Set it to the webhook's URL.");
  });
}

async function examine(terminal: Terminal, options: Options, config: Config, name?: string): Promise<Checkup[]> {
  const { env } = terminal;
  const clusters = name === undefined ? Object.values(config.clusters) : [findCluster(config, name)];
  const openCluster = await terminal.clusterOpener();
  // First and alone: the embedded database starts on this thread, and would run out the others' deadlines.
  const database = await checkDatabase(terminal, options);
  const limit = pLimit(CLUSTERS_AT_ONCE);
  const [slack, fleet] = await Promise.all([
    checkSlack(clusters, env),
    Promise.all(clusters.map((cluster) => limit(() => checkCluster(cluster, env, openCluster)))),
  ]);
  const topic = { kind: "config", subject: options.config } as const;
  const valid = passed(topic, `It is valid, with ${counted(Object.keys(config.clusters).length, "cluster")}.`);
  return [valid, ...faultyVariables(clusters, env), ...slack, database, ...fleet.flat()];
}

export async function doctor(terminal: Terminal, options: Options, name?: string): Promise<number> {
  const checks = await loadConfig(options.config, terminal.env).then(
    (config) => examine(terminal, options, config, name),
    (error) => [failed({ kind: "config", subject: options.config }, error, "Mend that line. Nothing else was tried.")],
  );
  const failures = checks.filter(({ status }) => status === "failed").length;
  const rows = checks.flatMap(({ status, kind, subject, summary, fix }) => [
    [status === "failed" ? "FAILED" : status, `${kind} ${subject}`.trim(), summary],
    ...(fix ? [["", "", `Fix: ${fix}`]] : []),
  ]);
  const verdict = failures ? `${counted(failures, "problem")} to mend.` : "Nothing to mend.";
  report(terminal, options, { ok: failures === 0, checks }, [...table(rows), "", verdict]);
  return failures ? 1 : 0;
}
