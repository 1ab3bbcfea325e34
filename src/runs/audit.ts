import { findCluster } from "../config/find-cluster.ts";
import { counted } from "../runtime/words.ts";
import { type AuditEntry, auditEntries } from "../store/audit.ts";
import { readPlan } from "../store/plans.ts";
import { readRun } from "../store/runs.ts";
import type { Reading } from "./context.ts";
import type { AuditQuery, AuditRow, ChangeRecord } from "./control.ts";
import { headline, utcTime } from "./wording.ts";

const iso = (ms: number): string => new Date(ms).toISOString();

const labelled = (hashes: string | null): string => (hashes ?? "").replace(/\w+/g, "sha256:$&");

function whatOf({ subject }: AuditEntry): string {
  if (subject.kind === "run") return `${subject.from} to ${subject.to}`;
  return subject.kind === "group"
    ? `the newest patch on ${subject.group}`
    : `${iso(subject.start)} to ${iso(subject.end)}`;
}

function overridden({ kind, by, overrode }: AuditEntry): string {
  const isOwnApproval = by?.via === "cli" && (kind === "approved" || kind === "rollback-asked");
  return [by?.now && "windows", overrode, isOwnApproval && "approval"].filter(Boolean).join(" ");
}

function rowOf(entry: AuditEntry): AuditRow {
  const { at, clusters, subject, subjectId, kind, by, text } = entry;
  // Events from before the reason had a column of its own have a request's reason as their text.
  const given = entry.reason ?? (kind === "requested" ? text : "");
  return {
    at: iso(at),
    cluster: clusters.join(" "),
    subject: subject.kind,
    id: String(subjectId),
    action: kind,
    who: by?.name ?? by?.id ?? "",
    userId: by?.via === "slack" ? by.id : "",
    via: by ? { slack: "slack", cli: "break-glass" }[by.via] : "",
    overrode: overridden(entry),
    reason: [...new Set([given, by?.reason])].filter(Boolean).join("; "),
    what: whatOf(entry),
    detail: text === given ? "" : text,
    planHash: labelled(entry.planHash),
    configHash: labelled(entry.configHash),
  };
}

export async function audit({ config, database }: Reading, query: AuditQuery): Promise<AuditRow[]> {
  const typed = query.cluster?.trim();
  // A cluster that has left upkeel.yaml is found by its exact name.
  const cluster = Object.keys(config.clusters).find((name) => name.toLowerCase() === typed?.toLowerCase()) ?? typed;
  const entries = await auditEntries(database, { ...query, cluster });
  if (cluster !== undefined && !entries.length && !(await auditEntries(database, { cluster })).length) {
    findCluster(config, cluster);
  }
  return entries.map(rowOf);
}

/** People's own words are indented, so that they cannot pass for a line of the record. */
const field = (label: string, text: string): string[] =>
  text ? [`    ${label}${text.replace(/\r\n?|[\n\v\f\u0085\u2028\u2029]/g, "\n      ")}`] : [];

function linesOf(entry: AuditEntry, earlier: AuditEntry | undefined): string[] {
  const { subject, id, who, userId, via, overrode, reason, detail, planHash, configHash } = rowOf(entry);
  const person = who && ` by ${who.replace(/\s+/g, " ")}${who === userId ? "" : ` (${userId || via})`}`;
  const about = subject === "run" ? "" : ` in request ${id}`;
  return [
    `${utcTime(entry.at)}  ${headline({ kind: entry.kind })}${person}${about}`,
    ...field("Reason: ", reason),
    ...field("Overrode: ", overrode),
    ...field("", detail),
    ...field("Plan: ", entry.planHash === earlier?.planHash ? "" : planHash),
    ...field("Config: ", entry.configHash === earlier?.configHash ? "" : configHash),
  ];
}

export async function changeRecord({ database }: Reading, runId: number, upTo = Infinity): Promise<ChangeRecord> {
  const { cluster, from, to, course } = await readRun(database, runId);
  const { plan, findings } = await readPlan(database, runId, course.upgrade);
  const all = await auditEntries(database, { runId, approvedIn: course.group?.ticketId });
  const entries = all.filter(({ id }) => id <= upTo);
  const lines = [
    `Change record of run ${runId}: ${cluster} from ${from} to ${to}`,
    `${plan.cluster.distribution}, ${counted(plan.controlPlanes.length, "control-plane node")}, ${counted(plan.workers.length, "worker")}`,
    ...(findings.length ? ["", "Findings at the last inspection"] : []),
    ...findings.flatMap(({ severity, summary }) => field(`${severity}: `, summary)),
    "",
    ...entries.flatMap((entry, index) => linesOf(entry, entries[index - 1])),
  ];
  return { filename: `run-${runId}-change-record.txt`, text: `${lines.join("\n")}\n`, rows: entries.map(rowOf) };
}
