import { MOST_LINES } from "./evidence.ts";
import type { Hit } from "./match.ts";
import type { Rule } from "./rule.ts";
import { RULES } from "./rules/index.ts";

/** Longer than the gap while etcd or an API server is swapped. */
const LASTING_SECONDS = 150;
/** After this much silence, the same complaint belongs to another restart. */
const QUIET_SECONDS = 60;
/** A complaint this close to the end of the log, in characters, may well be going on still. */
const ENDING = 2000;
const MOST_NAMES = 20;
const TIME = /(?<![\d:])(\d\d):(\d\d):(\d\d)/;

export interface Finding {
  rule: Rule;
  hits: Hit[];
  /** At least one line says that the program gave up. */
  firm: boolean;
}

/** The passing signs of one rule about one name. */
interface Episode {
  hits: Hit[];
  since?: number;
  until?: number;
  /** It lasted, or was stated without a time, as a condition or a command's answer is. */
  standing: boolean;
  offset: number;
}

/** Weighs the hits of one log. */
export function collectFindings() {
  const tallies = new Map(
    RULES.map((rule) => [rule, { firm: new Map<string, Episode>(), passing: new Map<string, Episode>() }]),
  );
  return {
    add(hit: Hit): void {
      const tally = tallies.get(hit.rule);
      if (!tally) return;
      if (!hit.recovers) extend(hit.sign.passing ? tally.passing : tally.firm, hit);
      else if (hit.name) for (const name of [hit.name, ""]) tally.passing.delete(name);
      else tally.passing.clear();
    },
    /** Best first. */
    ranked(logLength: number): Finding[] {
      const findings = [...tallies].map(([rule, { firm, passing }]) => {
        const believed = [...passing.values()].filter(
          (episode) => !rule.normalIfBrief || episode.standing || logLength - episode.offset < ENDING,
        );
        return { rule, firm: firm.size > 0, hits: [...firm.values(), ...believed].flatMap(({ hits }) => hits) };
      });
      return rank(findings.filter(({ hits }) => hits.length > 0));
    },
  };
}

function extend(episodes: Map<string, Episode>, hit: Hit): void {
  const episode = episodes.get(hit.name) ?? { hits: [], standing: false, offset: 0 };
  if (episodes.size >= MOST_NAMES && !episodes.has(hit.name)) return;
  episodes.set(hit.name, episode);
  if (episode.hits.length < MOST_LINES) episode.hits.push(detached(hit));
  episode.offset = hit.offset;
  const now = secondOfDay(hit.text);
  if (now === undefined) {
    episode.standing = true;
    return;
  }
  if (Math.abs(now - (episode.until ?? now)) > QUIET_SECONDS) episode.since = now;
  episode.since ??= now;
  episode.until = now;
  episode.standing ||= now - episode.since >= LASTING_SECONDS;
}

/** A slice keeps its whole chunk in memory; a clone does not. */
const detached = (hit: Hit): Hit => ({ ...hit, text: structuredClone(hit.text), name: structuredClone(hit.name) });

function secondOfDay(text: string): number | undefined {
  const time = TIME.exec(text.slice(0, 80));
  return time ? Number(time[1]) * 3600 + Number(time[2]) * 60 + Number(time[3]) : undefined;
}

/** Causes, then symptoms, each in the rules' order. Beside a firm finding, a passing one must explain something. */
function rank(findings: Finding[]): Finding[] {
  const firm = findings.filter((finding) => finding.firm).map(({ rule }) => rule.kind);
  const explains = ({ rule, hits }: Finding) =>
    rule.explains?.some((kind) => firm.includes(kind)) && hits.some((hit) => rule.explainsIf?.test(hit.name) ?? true);
  const relevant = (finding: Finding) => finding.firm || firm.length === 0 || explains(finding);
  const place = ({ rule, firm }: Finding) => (rule.symptom ? 2 : firm ? 0 : 1);
  return findings.filter(relevant).sort((a, b) => place(a) - place(b));
}
