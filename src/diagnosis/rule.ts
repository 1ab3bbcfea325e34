export type Retry = "may-help" | "after-fix" | "no";

/**
 * One way in which a log line shows something. Patterns see the line without colour and with its quotes unescaped.
 * Their repetitions must be bounded, or anchored to a literal, so that no line is slow to judge.
 */
export interface Sign {
  /** Literal text, in any case and without quotes. A line that holds no cue is never looked at. */
  cues: string[];
  /** The telling part of the line, which evidence is centred on. */
  with?: RegExp;
  also?: RegExp;
  unless?: RegExp;
  /** Must match the line or those around it. */
  near?: RegExp;
  notNear?: RegExp;
  /** Each of these cues must have come earlier in the log. */
  after?: string[];
  /** The program carries on and may get over it, so the line proves nothing once the rule's `recovery` follows. */
  passing?: true;
}

export interface Rule {
  kind: string;
  /** One sentence without its full stop, since what `names` finds is appended. */
  summary: string;
  fix: string;
  retry: Retry;
  signs: Sign[];
  /** What the line is about, by label. The first pattern that matches gives the name in its group. */
  names?: Record<string, RegExp[]>;
  /** Cancels earlier passing signs: those with the same name, or all of them if it has none. */
  recovery?: Sign[];
  /** Healthy restarts print the passing signs too, so in a timed log they count only if they last or end it. */
  normalIfBrief?: true;
  /** Usually follows from something else, which is then named first. */
  symptom?: true;
  /** Kinds that follow from this one. Its passing signs then come before them, where others are dropped as noise. */
  explains?: string[];
  /** Limits `explains` to these names. */
  explainsIf?: RegExp;
}

/** What a node or control plane that does not come up looks like from outside. */
export const STALLS = [
  "static-pod-hash-unchanged",
  "control-plane-not-ready",
  "health-check-job-timeout",
  "cni-not-initialized",
];
