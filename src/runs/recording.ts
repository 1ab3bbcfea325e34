import { createHash } from "node:crypto";
import type { ClusterConfig } from "../config/config.ts";
import type { Queryable } from "../store/database.ts";
import { appendEvent, type NewEvent, type Subject } from "../store/events.ts";
import { addPage } from "../store/pages.ts";
import { type Context, pagingVariable } from "./context.ts";
import { headline } from "./wording.ts";

/** Failures, and decisions that wait for a person. A fresh request pages only once it has waited for its nudge. */
const PAGED: readonly NewEvent["kind"][] = ["failed", "halted", "decision-needed", "approval-needed", "nudge"];

/** Of the cluster's settings with the defaults filled in, so that an edit to another cluster leaves it alone. */
export const configHash = (cluster: ClusterConfig): string =>
  createHash("sha256").update(JSON.stringify(cluster)).digest("hex");

export interface Recorded {
  subject: Subject;
  clusters: readonly string[];
  /** `Run 7 on prod` */
  title: string;
  planHash?: string;
}

/** Writes events for the audit, and the pages that they call for, in the transaction of the change itself. */
export async function record(context: Context, tx: Queryable, about: Recorded, events: readonly NewEvent[]) {
  const { subject, clusters, title, planHash } = about;
  const at = context.clock.now();
  const configs = clusters.flatMap((name) => context.config.clusters[name] ?? []);
  const hashes = { planHash, configHash: configs.map(configHash).join(" ") };
  // One call for each webhook, however many of a group's clusters share it.
  const paged = new Map(clusters.map((name) => [pagingVariable(context, name), name]));
  paged.delete(undefined);
  for (const event of events) {
    const eventId = await appendEvent(tx, subject, at, { ...event, ...hashes });
    if (!PAGED.includes(event.kind)) continue;
    const { kind, failure, text = "" } = event;
    const detail = [text, failure?.cause?.summary ?? failure?.message].filter(Boolean).join("\n");
    const body = {
      event: kind,
      clusters,
      summary: `${title}: ${headline(event)}`,
      detail,
      at: new Date(at).toISOString(),
    };
    for (const cluster of paged.values()) {
      await addPage(tx, { subjectId: subject.id, cluster }, at, { id: eventId, [subject.kind]: subject.id, ...body });
    }
  }
}
