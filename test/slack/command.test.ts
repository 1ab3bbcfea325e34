import fc from "fast-check";
import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/load.ts";
import { explain, UpkeelError } from "../../src/runtime/errors.ts";
import { LONGEST_COMMAND, parseCommand } from "../../src/slack/command.ts";

const cluster = "{ hosts: [192.0.2.11], approvers: [U0APPROVER] }";
const config = parseConfig(
  `slack: { channel: C0UPGRADES }\nclusters:\n  prod: ${cluster}\n  eu.example.com: ${cluster}\n  Edge-1: ${cluster}\ngroups:\n  Shops: [[Edge-1], [prod]]`,
  { file: "upkeel.yaml", home: "/home/ops" },
);

function refusalOf(text) {
  try {
    return `accepted as ${JSON.stringify(parseCommand(text, config))}`;
  } catch (error) {
    return explain(error);
  }
}

test.each([
  "prod 1.30",
  "  PROD \t 1.30\n",
  "`prod 1.30`",
  "```prod 1.30```",
  "`prod` `1.30`",
  "*prod* _1.30_",
  "“prod” ‘1.30’",
  "prod\u00a01.30",
  "\u200bpr\u200bod\u2009\ufeff1.30\u2060",
  "prod to 1.30.",
  "prod, 1.30",
  "prod -&gt; 1.30",
  "prod → 1.30",
  "prod v 1.30",
  "prod —version 1.30",
  "prod --version=1.30",
  "prod from 1.29 to 1.30",
  "prod 1.29 to 1.30",
  "prod <tel:1.30|1.30>",
  "ｐｒｏｄ １.３０",
  "/upgrade prod 1.30",
])("%j asks for prod at 1.30", (text) => {
  expect(parseCommand(text, config)).toEqual({ verb: "upgrade", cluster: "prod", version: "1.30" });
});

test.each([
  ["prod V1.30.9 Fix CVE-2027-1 &amp; more", "Fix CVE-2027-1 & more"],
  ["prod 1.30 —reason “planned work”", "planned work"],
  ['prod 1.30 --reason="planned work"', "planned work"],
  ["prod 1.30 — planned work", "planned work"],
  ["prod 1.30 see <https://example.com/1?a=1&amp;b=2>", "see https://example.com/1?a=1&b=2"],
  ["prod 1.30 &lt;!channel&gt; it's `urgent`", "<!channel> it's `urgent`"],
  ["prod 1.30 plan agreed on Monday", "plan agreed on Monday"],
])("the reason in %j is %j", (text, reason) => {
  expect(parseCommand(text, config)).toMatchObject({ verb: "upgrade", reason });
});

test.each([
  ["Plan `prod` v1.30.9", { verb: "plan", cluster: "prod", version: "v1.30.9" }],
  ["prod 1.30 —dry-run", { verb: "plan", cluster: "prod", version: "1.30" }],
  ["prod 1.30 dry run please", { verb: "plan", cluster: "prod", version: "1.30" }],
  ["prod 1.30 —dry-run=true first", { verb: "plan", cluster: "prod", version: "1.30" }],
  ["prod 1.30 dry run", { verb: "plan", cluster: "prod", version: "1.30" }],
  ["prod 1.30 for the CVE --dry-run", { verb: "plan", cluster: "prod", version: "1.30" }],
  ["STATUS", { verb: "status" }],
  ["status <http://eu.example.com|eu.example.com>", { verb: "status", cluster: "eu.example.com" }],
  ["history edge–1", { verb: "history", cluster: "Edge-1" }],
  ["Roll back prod", { verb: "rollback", cluster: "prod" }],
  ["", { verb: "form" }],
  ["prod patch", { verb: "upgrade", cluster: "prod", version: "patch" }],
  ["`shops` to Patch — CVE-2027-1", { verb: "group", group: "Shops", reason: "CVE-2027-1" }],
  ["windows PROD", { verb: "windows", cluster: "prod" }],
  ["window prod", { verb: "windows", cluster: "prod" }],
  ["window prod now 2h a fix", { verb: "window", cluster: "prod", rest: "now 2h a fix" }],
  ["Freeze *prod* 3d the sale", { verb: "freeze", cluster: "prod", rest: "3d the sale" }],
  ["unfreeze prod", { verb: "unfreeze", cluster: "prod", rest: "" }],
  ["shosp patch", { verb: "help", unknown: { typed: "shosp", nearest: "Shops" } }],
  ["—help", { verb: "help" }],
  ["prod 1.30 --help", { verb: "help" }],
  ["stauts prod", { verb: "help", unknown: { typed: "stauts", nearest: "status" } }],
  ["constructor", { verb: "help", unknown: { typed: "constructor", nearest: expect.any(String) } }],
])("%j is understood", (text, command) => {
  expect(parseCommand(text, config)).toEqual(command);
});

test.each([
  ["prdo 1.30", 'There is no cluster named "prdo". Did you mean "prod"?'],
  ["history prdo", 'Did you mean "prod"?'],
  ["prod 1,30,9", "Did you mean v1.30.9?"],
  ["prod latest", '"latest" is not a Kubernetes release.'],
  ["prod", "Which version? For example: `/upgrade prod 1.30`."],
  ["plan", "Which cluster?"],
  ["rollback", "Which cluster?"],
  ["1.30 prod", "Try `/upgrade prod 1.30`."],
  ["pause prod", "buttons on its card"],
  ["prod status", "Try `/upgrade status prod`."],
  ["shops 1.30", "Shops is a group, which takes only the newest patch."],
  ["shops patch --dry-run", "A group has no dry run."],
  ["freeze shops 3d sale", "is a group, and freeze takes one cluster"],
  ["freeze", "Which cluster? For example: `/upgrade freeze prod until monday"],
  ["windows prod now 2h a fix", "To ask for a one-off window"],
  ["prod freeze", "Try `/upgrade freeze prod`."],
  ["prod 1.30 --force", 'There is no option "--force".'],
  ["rollback prod 1.29", "choose the route in the form"],
  [`prod 1.30 ${"x".repeat(LONGEST_COMMAND)}`, `the limit is ${LONGEST_COMMAND}`],
])("%j is refused with its cause", (text, words) => {
  expect(refusalOf(text)).toContain(words);
});

test("any text is a command or a refusal meant for people", () => {
  const word = fc.oneof(
    fc.constantFrom("prod", "shops", "patch", "freeze", "plan", "to", "1.30", "``", "—", "<", "&amp;"),
    fc.string({ unit: "binary" }),
  );
  const holds = fc.property(fc.array(word), (words) => {
    try {
      expect(parseCommand(words.join(" "), config).verb).toBeTypeOf("string");
    } catch (error) {
      expect(error).toBeInstanceOf(UpkeelError);
    }
  });
  fc.assert(holds, { seed: 1, numRuns: 500 });
});
