import type { FailureView, RunView } from "../../runs/view.ts";
import { isUnexplained, noCause } from "../../runs/wording.ts";
import { type Content, content, context, section } from "../blocks.ts";
import { codeBlock, joined, type Markup, md, name, upTo, when } from "../text.ts";
import { buttons } from "./buttons.ts";
import { PURPOSES } from "./words.ts";

const EVIDENCE_LINES = 10;
const EVIDENCE_SIZE = 2800;

const RETRY: Record<FailureView["retry"], string> = {
  "may-help": "may help as things stand",
  "after-fix": "helps only after the fix",
  no: "will not help",
};

/** Only the failure that the run now stands at has buttons and calls on people. */
export function failureMessage(run: RunView, failure: FailureView, audience: Markup): Content {
  const { target, title, message, cause, fix, state, retry } = failure;
  const isOpen = run.failure?.eventId === failure.eventId;
  const what = PURPOSES[run.plans.find(({ serial }) => serial === failure.serial)?.purpose ?? "upgrade"];
  const summary = md`${what} of ${name(run.cluster)} failed on ${name(target)}: ${upTo(100, title)}`;
  const evidence = failure.evidence.slice(0, EVIDENCE_LINES);
  return content(
    summary,
    section(md`❌ *${summary}*`, cause ? md`*Cause:* ${upTo(700, cause.summary)}` : upTo(700, message)),
    isUnexplained(failure) && section(md`*Cause:* ${noCause(failure)}`),
    evidence.length > 0 && section(codeBlock(evidence, Math.floor(EVIDENCE_SIZE / evidence.length))),
    section(
      fix && md`*Fix:* ${upTo(1200, fix)}`,
      md`*Cluster${isOpen ? " now" : " then"}:* ${upTo(800, state)}`,
      isOpen && md`*Retry* ${RETRY[retry]}.`,
    ),
    isOpen && section(md`${audience}: the run holds the cluster until an approver decides.`),
    isOpen && buttons(run),
    context(
      cause && upTo(700, message),
      joined([when(failure.at), failure.stepId && md`step ${upTo(100, failure.stepId)}`]),
    ),
  );
}
