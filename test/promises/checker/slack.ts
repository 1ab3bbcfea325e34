import { SECRETS } from "../people.ts";

/** The events that each get one reply in the thread, and how to know it. */
const REPLIES = {
  approved: /Approved by/,
  "pause-asked": /Pause asked for/,
  resumed: /Resumed by/,
  retried: /Retried by/,
  "taken-over": /Taken over/,
  succeeded: /is upgraded to/,
  "rolled-back": /is rolled back/,
  abandoned: /is abandoned/,
};

/** Promise 7: Slack loses no message, and no secret gets out. That an outage stops no run falls under promise 4. */
export function slack(_, __, broken) {
  let thread = { cards: 0, replies: [] };
  return {
    text: ({ where, text }) => SECRETS.some((secret) => text.includes(secret)) && broken(`a secret reached ${where}`),
    thread(entry) {
      thread = entry;
    },
    events({ kinds }) {
      const runs = kinds.filter((kind) => kind === "requested").length;
      if (thread.cards !== runs) broken(`${runs} runs have ${thread.cards} cards`);
      const owed = kinds.filter((kind) => kind in REPLIES);
      const shown = thread.replies.flatMap(
        (text) => Object.keys(REPLIES).find((kind) => REPLIES[kind].test(text)) ?? [],
      );
      if (shown.join() !== owed.join()) broken(`the thread has [${shown}] for the events [${owed}]`);
    },
  };
}
