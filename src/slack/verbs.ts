import { UpkeelError } from "../runtime/errors.ts";

export type Command =
  /** `version` may also be one of `RELATIVE`. */
  | { verb: "upgrade"; cluster: string; version: string; reason?: string }
  | { verb: "group"; group: string; reason?: string }
  | { verb: "form" }
  | { verb: "plan"; cluster: string; version: string }
  | { verb: "status"; cluster?: string }
  | { verb: "history" | "rollback" | "windows"; cluster: string }
  /** `rest` starts with the times, if any, and ends with the reason. */
  | { verb: "window" | "freeze" | "unfreeze"; cluster: string; rest: string }
  | { verb: "help"; unknown?: { typed: string; nearest: string } };

/** The versions that depend on what the cluster runs. */
export const RELATIVE = new Map([
  ["patch", "its newest patch"],
  ["minor", "its next minor"],
]);

export const EXAMPLES = {
  window: "sat 02:00 4h the reason",
  freeze: "until monday the reason",
};

export const VERBS = ["plan", "status", "history", "rollback", "windows", "window", "freeze", "unfreeze", "help"];
const ALIASES = new Map([
  ["dry-run", "plan"],
  ["dryrun", "plan"],
  ["roll-back", "rollback"],
  ["thaw", "unfreeze"],
  ["h", "help"],
  ["?", "help"],
]);

export const verbOf = (word: string): string | undefined => ALIASES.get(word) ?? VERBS.find((verb) => verb === word);

export const incomplete = (missing: string, example: string) =>
  new UpkeelError("bad-command", `Which ${missing}?`, { fix: `For example: \`${example}\`.` });
