import type { Config } from "../config/config.ts";
import { findCluster } from "../config/find-cluster.ts";
import { didYouMean, quoted } from "../config/shapes.ts";
import { parseWanted } from "../facts/version.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { bare, unwrapped } from "./typed.ts";
import { type Command, incomplete, RELATIVE, verbOf } from "./verbs.ts";

/** What people put between a cluster and its version. */
export const FILLER = /^(?:to|version|v|->|=>|→|@|)$/;
export const VERSION_LIKE = /^v?\d+\.\d/;
// Phones and macOS turn `--` into a dash.
const OPTION = /^(?:--|[–—−])(?=[a-z])/i;

/** A reason without the flag, dash or quotes that people put around it. */
export const reasonIn = (text: string): string =>
  unwrapped(text.replace(/^(?:(?:--|[–—−])reason(?:[= ]|$)|reason[:=] ?|[-–—−:]+(?: |$))/i, ""));

export function parseTarget([typedCluster = "", ...words]: string[], config: Config, lead: string) {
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
  if (!RELATIVE.has(version)) parseWanted(version);
  return { target: { cluster, version }, rest: words.slice(at + 1) };
}

/** What the words after a version ask for. */
function parseRest(rest: string[]): "plan" | "help" | { reason: string | undefined } {
  // Someone who asks for a dry run must never get a real request with those words as its reason.
  const asked = rest.filter((word) => rest.length === 1 || OPTION.test(word)).map((word) => verbOf(bare(word)));
  if (asked.includes("plan") || /^\W*dry[- ]?run\b/i.test(rest.join(" "))) return "plan";
  if (asked.includes("help")) return "help";
  const [first = ""] = rest;
  if (OPTION.test(first) && !/^reason(?:=|$)/.test(bare(first)) && (first.startsWith("--") || rest.length === 1)) {
    throw new UpkeelError("bad-command", `There is no option ${quoted(first)}.`, {
      fix: `${didYouMean(bare(first), ["--reason", "--dry-run"])} A reason can also simply follow the version.`,
    });
  }
  return { reason: reasonIn(rest.join(" ")) || undefined };
}

export function parseUpgrade(words: string[], config: Config): Command {
  const { target, rest } = parseTarget(words, config, config.slack.command);
  const asked = parseRest(rest);
  if (asked === "help") return { verb: asked };
  return asked === "plan" ? { ...target, verb: asked } : { ...target, verb: "upgrade", ...asked };
}

export function parseGroup(group: string, words: string[], { slack }: Config): Command {
  const at = words.findIndex((word) => !FILLER.test(bare(word)));
  const asked = /^patch(?:es)?$/.test(bare(words[at] ?? "")) && parseRest(words.slice(at + 1));
  if (asked === "help") return { verb: asked };
  if (asked && asked !== "plan") return { verb: "group", group, ...asked };
  const problem = asked ? "A group has no dry run." : `${group} is a group, which takes only the newest patch.`;
  throw new UpkeelError("bad-command", problem, {
    fix: `\`${slack.command} ${group} patch\` lists each cluster's plan, and starts nothing until it is approved.`,
  });
}
