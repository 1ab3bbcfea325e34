import type { Readable } from "node:stream";
import { redact } from "../runtime/redact.ts";
import { excerpt, MOST_LINES, shapeOf } from "./evidence.ts";
import { collectFindings, type Finding } from "./findings.ts";
import { watchTrouble } from "./likeliest.ts";
import { readLines } from "./lines.ts";
import { focusOf, watchSigns } from "./match.ts";
import type { Retry } from "./rule.ts";

export interface Cause {
  kind: string;
  summary: string;
  /** At most ten lines, shortened and redacted. */
  evidence: string[];
  fix: string;
  retry: Retry;
}

export interface Diagnosis {
  /** Best first: a root cause comes before its symptom. */
  causes: Cause[];
  /** At most ten telling lines, shortened and redacted, to show when there is no cause. */
  likeliest: string[];
}

const CHUNK = 32 * 1024;
const NAMES_SHOWN = 4;

export function diagnose(text: string): Diagnosis {
  const diagnosis = start();
  diagnosis.write(text);
  return diagnosis.end();
}

export async function diagnoseStream(input: Readable): Promise<Diagnosis> {
  const diagnosis = start();
  for await (const chunk of input.setEncoding("utf8")) diagnosis.write(String(chunk));
  return diagnosis.end();
}

function start() {
  const findings = collectFindings();
  const trouble = watchTrouble();
  const lines = readLines([watchSigns(findings.add), trouble]);
  return {
    write(text: string): void {
      for (let at = 0; at < text.length; at += CHUNK) lines.write(text.slice(at, at + CHUNK));
    },
    end(): Diagnosis {
      const { length, tail } = lines.end();
      return { causes: findings.ranked(length).map(describe), likeliest: trouble.likeliest(tail) };
    },
  };
}

function describe({ rule, hits }: Finding): Cause {
  const names = [...new Set(hits.map((hit) => hit.name).filter(Boolean))];
  const named = [...names.slice(0, NAMES_SHOWN), ...(names.length > NAMES_SHOWN ? ["and more"] : [])].join(", ");
  const distinct = new Map(hits.map((hit) => [hit.name + shapeOf(hit.text), excerpt(hit.text, focusOf(hit))]));
  return {
    kind: rule.kind,
    summary: redact(named ? `${rule.summary} (${named}).` : `${rule.summary}.`),
    evidence: [...distinct.values()].slice(0, MOST_LINES),
    fix: rule.fix,
    retry: rule.retry,
  };
}
