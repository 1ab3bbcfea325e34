import type { Retry } from "./rule.ts";
import { RULES } from "./rules/index.ts";

const RETRY: Record<Retry, string> = { "may-help": "May help", "after-fix": "After the fix", no: "No" };

const INTRODUCTION = `# Causes

When a run fails, upkeel reads the logs and names the cause. \`upkeel diagnose <file or ->\` does the same for any log:
a journal, klog, logrus or JSON lines, or Ansible's output, with or without colour. Each cause comes with at most ten
redacted lines of evidence. When no rule matches, upkeel shows the last fatal and error lines instead.

This page is generated from \`src/diagnosis/rules/\` by \`npx tsx scripts/docs.ts\`.

## How causes are ordered

- A cause comes before its symptom: an API server's rejected flag before \`static-pod-hash-unchanged\`.
- A complaint that the program may get over, such as a refused eviction or a failed pull, is dropped once the log shows
  that it did. It is also dropped beside a fatal error that it does not explain.
- Some complaints belong to every restart, such as etcd without a leader. In a log with times they count only if they
  last 150 seconds or the log ends on them.

## Measured

- **Unseen reports.** Error lines from 64 public reports of 26 kinds, none used to write the rules, were scored once:
  57 (89%) were named first, 6 got no cause and 1 a wrong one. Eight unrelated excerpts got no cause. The excerpts are
  short and model-labelled. Four of the misses have since been given rules.
- **Speed.** On two shared cores with Node 20, 100 MB of journal lines takes about 1 s and 80 MB of memory, and about
  2.5 s when every line is a failed pull. Four million 25-byte lines that all need judging take about 7 s.

## Kinds

| Kind | What happened | What to do | Retry |
|---|---|---|---|`;

/** The text of docs/causes.md. */
export function causesPage(): string {
  const rows = RULES.toSorted((a, b) => a.kind.localeCompare(b.kind, "en")).map(
    (rule) => `| \`${rule.kind}\` | ${rule.summary}. | ${rule.fix} | ${RETRY[rule.retry]} |`,
  );
  return `${[INTRODUCTION, ...rows].join("\n")}\n`;
}
