import fc from "fast-check";
import { expect, test } from "vitest";
import { MINIMAL, parse, withLines } from "./sample.ts";

function fault(text: string): string {
  try {
    parse(text);
  } catch (error) {
    expect(error.code, error.stack).toBe("bad-config");
    return error.message.replace("/etc/upkeel/upkeel.yaml:", "");
  }
  return "accepted";
}

const window = (fields) =>
  `windows: ${JSON.stringify({ days: "sat", from: "2:00", to: "6:00", zone: "UTC", ...fields })}`;

test("a fault is one line with the file, line, key and nearest choice", () => {
  expect(() => parse(withLines("ssh:", "  transport: opnssh"))).toThrow(
    '/etc/upkeel/upkeel.yaml:8: clusters.prod.ssh.transport: "opnssh" is not ssh2 or openssh. Did you mean "openssh"?',
  );
});

test.each([
  ["window: []", /window: Unknown key. Did you mean "windows"/],
  ["max_unavailable:", /max_unavailable: Unknown key. Did you mean "maxUnavailable"/],
  ["channel: #ops", /channel: "#ops" is not a Slack channel ID. In Slack/],
  ["approvers: '@oncall'", /approvers\[0\]: "@oncall" is not the ID/],
  ["approvers: [@oncall]", /An @name cannot be used/],
  ["approvers: [#ops]", /A #name cannot be used/],
  ["approvers: []", /approvers: This needs at least one/],
  ["requesters:", /requesters: This is empty/],
  ["requesters: #ops", /"#ops" is not the ID/],
  ["approvals: 3", /approvals: 3 can never be reached with 2/],
  ["approvals: 0", /from 1 to 10/],
  ["hosts: -oProxyCommand=x", /cannot start with a dash/],
  ["hosts: ops@-x", /cannot start with a dash/],
  ["hosts: 192.0.2", /not a host name or an IP address/],
  ["hosts: a:70000", /Port 70000/],
  ["hosts: a b", /not a host name/],
  ["hosts: [[2001:db8::1]:22]", /IPv6 address with brackets in quotes/],
  ["hosts: []", /hosts: This needs the address of a control-plane node/],
  ["ssh: ops", /ssh: This needs a section/],
  ["ssh: { user: -l }", /not a user name/],
  ["ssh: { identityFile: $HOME/key }", /not expanded/],
  ["nodes: { w1: { skipp: yes } }", /nodes.w1.skipp: Unknown key. Did you mean "skip"/],
  ["nodes: { __proto__: { skip: yes } }", /cannot be a key/],
  ["selfApprove: maybe", /not true or false/],
  ["patches: patches", /absolute path on the nodes/],
  ["maxUnavailable: 0", /from 1/],
  ["maxUnavailable: 0.2", /1% to 100%/],
  ["drainTimeout: 600", /with its unit/],
  ["releases: dl.k8s.io/release", /Write a URL as https/],
  ["releases: !env MIRROR", /tags/],
  ["keepBackups:3", /space after the colon/],
  ["<<: *nowhere", /No anchor &nowhere/],
  [window({ days: "satruday" }), /days\[0\]: "satruday" is not a day. Did you mean "saturday"/],
  [window({ days: 0 }), /number days in different ways/],
  [window({ from: "24:00" }), /from: "24:00" is not a time/],
  [window({ to: "6pm" }), /24-hour clock/],
  [window({ zone: "Berlin" }), /Did you mean "Europe\/Berlin"/],
  [window({ zone: "BST" }), /region and city/],
  [window({ zone: undefined }), /zone: This is missing/],
])("%s is refused on its line", (line, message) => {
  expect(fault(withLines(line))).toMatch(/^7: /);
  expect(fault(withLines(line))).toMatch(message);
});

const bomb = Array.from({ length: 8 }, (_, n) => `x-${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]\n`).join("");
const clusters = Array.from({ length: 500 }, (_, n) => `  c${n}: *p\n`).join("");

test.each([
  ["an empty file", "", /^1: slack.channel: This is missing/],
  ["a list", "- a\n", /^1: This needs a section/],
  ["no clusters", MINIMAL.split("  prod")[0], /^3: clusters: This is missing/],
  ["an empty cluster", `${MINIMAL}  next:\n`, /^7: clusters.next.approvers: This is missing/],
  ["a misspelt required key", MINIMAL.replace("approvers", "aprovers"), /^6: .*Did you mean "approvers"/],
  ["a duplicate key", `${MINIMAL}    hosts: a\n`, /^7: clusters.prod.hosts: This key is already set on line 5/],
  ["a tab", MINIMAL.replace("    hosts", "\thosts"), /^5: .*tab/],
  ["wrong indentation", MINIMAL.replace("    approvers", "   approvers"), /^6: .*indentation/],
  ["a later item of a list", withLines("hosts:", "  - a", "  - b c"), /^9: clusters.prod.hosts\[1\]/],
  ["a fault under an anchor", `x-a: &a\n  keepBackups: 0\n${withLines("<<: *a")}`, /^2: clusters.prod.keepBackups/],
  ["two documents", `${MINIMAL}---\n${MINIMAL}`, /^7: A second YAML document/],
  ["UTF-16", Buffer.from(MINIMAL, "utf16le").toString(), /UTF-16/],
  ["a subcommand as a name", MINIMAL.replace("prod", "Status"), /^4: clusters.Status: .*subcommand/],
  ["an unsafe name", MINIMAL.replace("prod", "../prod"), /^4: .*letters and digits/],
  ["names alike but for case", `${MINIMAL.replace("prod:", "prod: &p")}  PROD: *p\n`, /^7: .*only in case/],
  ["one approver twice", withLines("approvers: [U0AAAAAAA, U0AAAAAAA]", "approvals: 2"), /^8: .*never/],
  ["approvals that need the requester", withLines("approvals: 2", "requesters: [U0AAAAAAA]"), /always the requester/],
  ["a huge file", `${MINIMAL}#${"x".repeat(2 ** 20)}`, /limit of 1 MiB/],
  ["a long value", withLines(`patches: /${"x".repeat(10_000)}`), /limit of 10000 characters/],
  ["too many clusters", MINIMAL.replace("prod:", "prod: &p") + clusters, /limit of 500/],
  ["an alias bomb", `x-0: &a0 x\n${bomb}`, /limit of 200000/],
  ["an alias of itself", "x-a: &a [*a]", /limit of 20 levels/],
  ["endless nesting", `a: ${"[".repeat(3000)}${"]".repeat(3000)}`, /limit of 20 levels/],
  ["a code fence", `\`\`\`yaml\n${MINIMAL}\`\`\`\n`, /^1: .*Markdown/],
])("%s is named", (_, text, message) => {
  expect(fault(text)).toMatch(message);
});

test.each([
  "releases: ftp://u:hunter2@example.com",
  "hosts: ops:hunter2@a",
  "ssh: { passphraseEnv: hunter2 }",
  "ssh: { password: hunter2 }",
  'ssh: { identityFile: "-----BEGIN\\nhunter2" }',
])("the secret in %s is not repeated", (line) => {
  expect(fault(withLines(line))).toMatch(/^7: (?!.*hunter2)/);
});

test("a slip anywhere is accepted or gets one line, and never crashes", () => {
  const text = withLines(window({}), "nodes: { w1: { port: 22 } }", "requesters: [S0AAAAAAA]");
  const slip = fc.constantFrom("", ..."\n\t :-#&*![]{},'\"?|>@%~", "<<: ", "\n  ", ": ");
  const property = fc.property(fc.nat(text.length), fc.nat(12), slip, (at, cut, typed) => {
    expect(fault(text.slice(0, at) + typed + text.slice(at + cut))).toMatch(/^(accepted|\d+: .+)$/);
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});
