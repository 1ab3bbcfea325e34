import { messageOf, UpkeelError } from "../../runtime/errors.ts";
import { redact } from "../../runtime/redact.ts";

/** One thing that `upkeel doctor` tried. `skipped`: it could not be tried, for the reason in the summary. */
export interface Checkup {
  kind: "config" | "slack" | "database" | "ssh" | "sudo" | "api";
  subject: string;
  status: "ok" | "failed" | "skipped";
  summary: string;
  fix?: string;
}

export type Topic = Pick<Checkup, "kind" | "subject">;

export const passed = (topic: Topic, summary: string): Checkup => ({ ...topic, status: "ok", summary });

export const skipped = (topic: Topic, summary: string): Checkup => ({ ...topic, status: "skipped", summary });

/** `usualFix` serves where the error has none of its own. */
export function failed(topic: Topic, error: unknown, usualFix: string): Checkup {
  const fix = (error instanceof UpkeelError && error.details.fix) || usualFix;
  return { ...topic, status: "failed", summary: redact(messageOf(error)), fix };
}

export async function attempt(topic: Topic, usualFix: string, trial: () => Promise<string>): Promise<Checkup> {
  try {
    return passed(topic, await trial());
  } catch (error) {
    return failed(topic, error, usualFix);
  }
}
