import type { RunEvent, RunView } from "../../runs/view.ts";
import { CARD } from "../../store/messages.ts";
import { notice } from "../blocks.ts";
import { code, md } from "../text.ts";
import { callFor } from "./calls.ts";
import { card } from "./card.ts";
import { endingMessage, eventMessage } from "./events.ts";
import { failureMessage } from "./failure.ts";
import { restOfCard } from "./findings.ts";
import type { ThreadMessage } from "./message.ts";
import { partsOf, phaseMessage } from "./phase.ts";
import { mentions } from "./words.ts";

/** In one instant, these follow the steps and the other events lead to them. */
const OUTCOMES: RunEvent["kind"][] = [
  "failed",
  "paused",
  "decision-needed",
  "succeeded",
  "rolled-back",
  "cancelled",
  "abandoned",
];

function messagesFor(run: RunView, event: RunEvent, approvers: readonly string[]): ThreadMessage[] {
  const key = `event:${event.id}`;
  const involved = [run.requester, ...run.approvedBy].filter(({ via }) => via === "slack").map(({ id }) => id);
  const audience = involved.length > 0 ? involved : approvers;
  const onTrouble = mentions([...audience, ...run.notify]);

  const failure = run.failures.find(({ eventId }) => eventId === event.id);
  if (failure) {
    const notifies = run.failure?.eventId === event.id;
    const file = { title: "Full log", eventId: event.id, filename: `run-${run.id}-failure-${event.id}.log` } as const;
    return [
      { key, content: failureMessage(run, failure, onTrouble), gist: notifies ? run.token : "past", notifies },
      { key: `log:${event.id}`, content: notice(md`The full log is kept in upkeel's database.`), gist: "log", file },
    ];
  }

  const isLast = event === run.events.findLast(({ kind }) => kind === event.kind);
  const call = isLast && callFor(run, event, { audience, approvers });
  if (call) return [{ key, gist: run.token, notifies: true, ...call }];
  const ending = endingMessage(run, event, mentions(audience));
  if (ending) {
    const file = {
      title: "Change record",
      eventId: event.id,
      filename: `run-${run.id}-record-${event.id}.txt`,
    } as const;
    // A group calls on people once, when all its clusters are done.
    const notifies = event.kind === run.state && !(run.group && event.kind === "succeeded");
    const elsewhere = notice(md`${code(`upkeel history ${run.cluster}`)} exports the change record.`);
    return [
      { key, content: ending, gist: "ended", notifies },
      { key: `record:${event.id}`, content: elsewhere, gist: "record", file },
    ];
  }
  const line = eventMessage(event);
  // A break-glass request has its card for an announcement. Later acts may be far down the channel from that card.
  const isRequest = run.requester.via === "cli" && run.events.slice(0, 2).includes(event);
  const broadcast = event.by?.via === "cli" && !isRequest;
  return line ? [{ key, content: line, gist: "told", broadcast }] : [];
}

/** The card, then its thread in the order things happened. `approvers` are called on when nobody in Slack took part. */
export function messagesOf(run: RunView, approvers: readonly string[]): ThreadMessage[] {
  const parts = run.plans.flatMap(({ serial, phases }) => phases.flatMap(partsOf).map((part) => ({ ...part, serial })));
  const thread: ThreadMessage[] = [];
  const addParts = (precedes: (part: (typeof parts)[number]) => boolean) => {
    const next = parts.findIndex((part) => !precedes(part));
    for (const part of parts.splice(0, next < 0 ? parts.length : next)) {
      thread.push({ key: `phase:${part.id}`, content: phaseMessage(part), gist: part.state });
    }
  };
  const asked = run.events.findLast(({ kind }) => kind === "requested" || kind === "approval-needed");
  for (const event of run.events) {
    const isOutcome = OUTCOMES.includes(event.kind);
    addParts(
      ({ startedAt, serial }) =>
        startedAt < event.at || (isOutcome && startedAt === event.at && serial <= event.serial),
    );
    thread.push(...messagesFor(run, event, approvers));
    if (event !== asked) continue;
    // Once the question is answered, these stay in Slack as they are: a record of what was shown.
    thread.push(
      ...restOfCard(run).map((content, page) => ({ key: `rest:${event.id}:${page}`, content, gist: "told" })),
    );
  }
  addParts(() => true);

  const gist = [run.state, run.token, run.stopping, run.approvedBy.length, run.window.freeze?.id].join();
  const notifies = !!run.approval && !thread.some((message) => message.notifies);
  return [{ key: CARD, content: card(run), gist, notifies }, ...thread];
}
