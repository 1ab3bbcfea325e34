import type { Config } from "../config/config.ts";
import { findCluster } from "../config/find-cluster.ts";
import { didYouMean, quoted } from "../config/shapes.ts";
import { parseWanted } from "../facts/version.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { nearest } from "../runtime/nearest.ts";
import { asTyped, bare, unwrapped } from "./typed.ts";

export const LONGEST_COMMAND = 500;

export type Command =
  | { verb: "upgrade"; cluster: string; version: string; reason?: string }
  | { verb: "plan"; cluster: string; version: string }
  | { verb: "status"; cluster?: string }
  | { verb: "history" | "rollback"; cluster: string }
  | { verb: "help"; unknown?: { typed: string; nearest: string } };

const VERBS = ["plan", "status", "history", "rollback", "help"];
const BUTTON_WORDS = ["approve", "reject", "cancel", "pause", "resume", "retry", "abandon", "stop", "abort"];
const ALIASES = new Map([
  ["dry-run", "plan"],
  ["dryrun", "plan"],
  ["roll-back", "rollback"],
  ["h", "help"],
  ["?", "help"],
]);
/** What people put between a cluster and its version. */
const FILLER = /^(?:to|version|v|->|=>|→|@|)$/;
const VERSION_LIKE = /^v?\d+\.\d/;
// Phones and macOS turn `--` into a dash.
const OPTION = /^(?:--|[–—−])(?=[a-z])/i;

const verbOf = (word: string): string | undefined => ALIASES.get(word) ?? VERBS.find((verb) => verb === word);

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
  if (words.every((word) => !bare(word))) return { verb: "help" };

  const clusters = Object.keys(config.clusters);
  const isCluster = clusters.some((cluster) => cluster.toLowerCase() === first);
  const verb = verbOf(first);
  if (isCluster) return parseUpgrade(words, config);
  if (verb === "help") return { verb };
  if (verb === "plan") return { ...parseTarget(words.slice(1), config, `${slash} plan`).target, verb };
  if (verb === "status") return { verb, cluster: second ? findCluster(config, second).name : undefined };
  if (verb === "history" || verb === "rollback") {
    if (!second) throw incomplete("cluster", `${slash} ${verb} ${clusters[0]}`);
    const cluster = findCluster(config, second).name;
    const extra = words.slice(2).join(" ");
    if (verb === "history" || !extra) return { verb, cluster };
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
  return { verb: "help", unknown: { typed: first, nearest: nearest(first, [...VERBS, ...clusters]) ?? "help" } };
}

const incomplete = (missing: string, example: string) =>
  new UpkeelError("bad-command", `Which ${missing}?`, { fix: `For example: \`${example}\`.` });

function parseTarget([typedCluster = "", ...words]: string[], config: Config, lead: string) {
  if (!bare(typedCluster)) throw incomplete("cluster", `${lead} ${Object.keys(config.clusters)[0]} 1.30`);
  const cluster = findCluster(config, bare(typedCluster)).name;
  const plain = words.map((word) => bare(word).replace(/^(?:version|to)=/, ""));
  const after = (start: number) => plain.findIndex((word, index) => index >= start && !FILLER.test(word));
  let at = after(plain[0] === "from" ? 1 : 0);
  // In "1.29 to 1.30", the second version is the one wanted.
  const later = after(at + 1);
  const isRange = /^(?:to|->|=>|→)$/.test(plain[at + 1] ?? "") && VERSION_LIKE.test(plain[later] ?? "");
  if (isRange) at = later;
  const version = plain[at];
  if (!version) throw incomplete("version", `${lead} ${cluster} 1.30`);
  const verb = verbOf(version);
  if (verb) {
    throw new UpkeelError("bad-command", `${quoted(verb)} comes before the cluster.`, {
      fix: `Try \`${config.slack.command} ${verb} ${cluster}${verb === "plan" ? " 1.30" : ""}\`.`,
    });
  }
  parseWanted(version);
  return { target: { cluster, version }, rest: words.slice(at + 1) };
}

function parseUpgrade(words: string[], config: Config): Command {
  const { target, rest } = parseTarget(words, config, config.slack.command);
  // Someone who asks for a dry run must never get a real request with those words as its reason.
  const asked = rest.filter((word) => rest.length === 1 || OPTION.test(word)).map((word) => verbOf(bare(word)));
  if (asked.includes("plan") || /^\W*dry[- ]?run\b/i.test(rest.join(" "))) return { ...target, verb: "plan" };
  if (asked.includes("help")) return { verb: "help" };
  const [first = ""] = rest;
  if (OPTION.test(first) && !/^reason(?:=|$)/.test(bare(first)) && (first.startsWith("--") || rest.length === 1)) {
    throw new UpkeelError("bad-command", `There is no option ${quoted(first)}.`, {
      fix: `${didYouMean(bare(first), ["--reason", "--dry-run"])} A reason can also simply follow the version.`,
    });
  }
  const reason = rest.join(" ").replace(/^(?:(?:--|[–—−])reason(?:[= ]|$)|reason[:=] ?|[-–—−:]+(?: |$))/i, "");
  return { ...target, verb: "upgrade", reason: unwrapped(reason) || undefined };
}
