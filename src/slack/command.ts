import type { Config } from "../config/config.ts";
import { findCluster } from "../config/find-cluster.ts";
import { quoted } from "../config/shapes.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { nearest } from "../runtime/nearest.ts";
import { FILLER, parseGroup, parseTarget, parseUpgrade, VERSION_LIKE } from "./command-target.ts";
import { asTyped, bare } from "./typed.ts";
import { type Command, EXAMPLES, incomplete, VERBS, verbOf } from "./verbs.ts";

export const LONGEST_COMMAND = 500;

const BUTTON_WORDS = ["approve", "reject", "cancel", "pause", "resume", "retry", "abandon", "stop", "abort"];

const groupNamed = ({ groups }: Config, word: string) =>
  Object.keys(groups).find((name) => name.toLowerCase() === word);

/** Throws one clear error for text that names a command but cannot be carried out as it stands. */
export function parseCommand(text: string, config: Config): Command {
  const slash = config.slack.command;
  if (text.length > LONGEST_COMMAND) {
    const problem = `That command has ${text.length} characters, and the limit is ${LONGEST_COMMAND}.`;
    throw new UpkeelError("command-too-long", problem, { fix: "Shorten the reason, or link to a ticket." });
  }
  const typed = asTyped(text)
    .replace(/^roll back\b/i, "rollback")
    .replace(/\bdry run$/i, "dry-run");
  const words = typed.split(" ").filter((word, index) => index > 0 || bare(word) !== slash);
  const [first = "", second = ""] = words.map(bare);
  if (words.every((word) => !bare(word))) return { verb: "form" };

  const clusters = Object.keys(config.clusters);
  const isCluster = clusters.some((cluster) => cluster.toLowerCase() === first);
  const verb = verbOf(first);
  if (isCluster) return parseUpgrade(words, config);
  if (verb === "help") return { verb };
  const group = groupNamed(config, first);
  if (group && !verb) return parseGroup(group, words.slice(1), config);
  if (verb && groupNamed(config, second)) {
    throw new UpkeelError("bad-command", `${quoted(second)} is a group, and ${verb} takes one cluster.`, {
      fix: `\`${slash} ${second} patch\` lists each cluster's plan, and starts nothing until it is approved.`,
    });
  }
  if (verb === "plan") return { ...parseTarget(words.slice(1), config, `${slash} plan`).target, verb };
  if (verb === "status") return { verb, cluster: second ? findCluster(config, second).name : undefined };
  if (verb === "window" || verb === "freeze" || verb === "unfreeze") {
    const example = verb === "unfreeze" ? "" : ` ${EXAMPLES[verb]}`;
    if (!second) throw incomplete("cluster", `${slash} ${verb} ${clusters[0]}${example}`);
    const cluster = findCluster(config, second).name;
    const rest = words.slice(2).join(" ");
    return verb === "window" && !rest ? { verb: "windows", cluster } : { verb, cluster, rest };
  }
  if (verb === "history" || verb === "rollback" || verb === "windows") {
    if (!second) throw incomplete("cluster", `${slash} ${verb} ${clusters[0]}`);
    const cluster = findCluster(config, second).name;
    const extra = words.slice(2).join(" ");
    if (verb === "history" || !extra) return { verb, cluster };
    if (verb === "windows") {
      throw new UpkeelError("bad-command", `"windows" takes only a cluster, not ${quoted(extra)}.`, {
        fix: `To ask for a one-off window, type \`${slash} window ${cluster} ${EXAMPLES.window}\`.`,
      });
    }
    throw new UpkeelError("bad-command", `A rollback takes only a cluster, not ${quoted(extra)}.`, {
      fix: `Type \`${slash} rollback ${cluster}\`, and choose the route in the form.`,
    });
  }
  if (BUTTON_WORDS.includes(first)) {
    throw new UpkeelError(
      "bad-command",
      `${quoted(first)} is not a command: a run is steered with the buttons on its card.`,
      {
        fix: `\`${slash} status\` links to each cluster's card. Pause stops a run at its next safe point.`,
      },
    );
  }
  if (VERSION_LIKE.test(first)) {
    throw new UpkeelError("bad-command", "The cluster comes before the version.", {
      fix: `Try \`${slash} ${nearest(second, clusters)} ${first}\`.`,
    });
  }
  if (VERSION_LIKE.test(second) || (second && FILLER.test(second))) return parseUpgrade(words, config);
  const known = [...VERBS, ...clusters, ...Object.keys(config.groups)];
  return { verb: "help", unknown: { typed: first, nearest: nearest(first, known) ?? "help" } };
}
