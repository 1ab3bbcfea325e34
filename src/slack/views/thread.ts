import type { RunEvent, RunView } from "../../runs/view.ts";
import { CARD } from "../../store/messages.ts";
import { type Content, notice } from "../blocks.ts";
import { md } from "../text.ts";
import { card } from "./card.ts";
import { approvalMessage, endingMessage, eventMessage } from "./events.ts";
import { failureMessage } from "./failure.ts";
import { restOfCard } from "./findings.ts";
import { partsOf, phaseMessage } from "./phase.ts";
import { mentions } from "./words.ts";

/** One message of a run, as it should read now. */
export interface RunMessage {
  /** The same for as long as the run lasts. */
  key: string;
  content: Content;
  /** What it says, progress aside. A change to this is sent at once. */
  gist: string;
  /** Whether the people that it names should be notified. */
  notifies?: boolean;
  /** A reply that also shows in the channel. */
  broadcast?: boolean;
  /** Set for a failure's log, which is sent as a file. `content` then says that the file was refused. */
  log?: { eventId: number; filename: string };
}

/** In one instant, these follow the steps and the other events lead to them. */
const OUTCOMES: RunEvent["kind"][] = ["failed", "paused", "succeeded", "rolled-back", "cancelled", "abandoned"];

function messagesFor(run: RunView, event: RunEvent, approvers: readonly string[]): RunMessage[] {
  const key = `event:${event.id}`;
  const involved = [run.requester, ...run.approvedBy].filter(({ via }) => via === "slack").map(({ id }) => id);
  const audience = mentions(involved.length > 0 ? involved : approvers);

  const failure = run.failures.find(({ eventId }) => eventId === event.id);
  if (failure) {
    const notifies = run.failure?.eventId === event.id;
    const log = { eventId: event.id, filename: `run-${run.id}-failure-${event.id}.log` };
    return [
      { key, content: failureMessage(run, failure, audience), gist: notifies ? run.token : "past", notifies },
      { key: `log:${event.id}`, content: notice(md`The full log is kept in upkeel's database.`), gist: "log", log },
    ];
  }

  const isAsking = event === run.events.findLast(({ kind }) => kind === "approval-needed");
  const asking = isAsking && approvalMessage(run);
  if (asking) return [{ key, content: asking, gist: run.token, notifies: true, broadcast: true }];
  const ending = endingMessage(run, event, audience);
  if (ending) return [{ key, content: ending, gist: "ended", notifies: event.kind === run.state }];
  const line = eventMessage(event);
  // A break-glass request has its card for an announcement. Later acts may be far down the channel from that card.
  const isRequest = run.requester.via === "cli" && run.events.slice(0, 2).includes(event);
  const broadcast = event.by?.via === "cli" && !isRequest;
  return line ? [{ key, content: line, gist: "told", broadcast }] : [];
}

/** The card, then its thread in the order things happened. `approvers` are called on when nobody in Slack took part. */
export function messagesOf(run: RunView, approvers: readonly string[]): RunMessage[] {
  const parts = run.plans.flatMap(({ serial, phases }) => phases.flatMap(partsOf).map((part) => ({ ...part, serial })));
  const thread: RunMessage[] = [];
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

  const gist = [run.state, run.token, run.stopping, run.approvedBy.length].join();
  const notifies = !!run.approval && !thread.some((message) => message.notifies);
  return [{ key: CARD, content: card(run), gist, notifies }, ...thread];
}
