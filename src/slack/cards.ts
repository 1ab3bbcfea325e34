import { MINUTE } from "../runtime/clock.ts";
import { cardsOf, refusalFor } from "../store/messages.ts";
import { type Content, notice } from "./blocks.ts";
import type { Desk } from "./exchange.ts";
import { channelLink, md, mention } from "./text.ts";
import { cardRefusedReply, type Links, runLink } from "./views/replies.ts";

const LOOK_EVERY = 500;

/** For those of the runs and tickets whose cards are posted. */
export async function linksTo({ database, home }: Desk, subjects: readonly { id: number }[]): Promise<Links> {
  const ids = subjects.map(({ id }) => id);
  const address = (channel: string, ts: string) => new URL(`archives/${channel}/p${ts.replace(".", "")}`, home()?.url);
  return new Map((await cardsOf(database, ids)).map(({ runId, channel, ts }) => [runId, address(channel, ts).href]));
}

/**
 * Says nothing when the card appears where the person is looking.
 * The sender may be another replica, so what became of the card is read from the database.
 */
export async function whereTheCardIs(
  desk: Desk,
  { id, channel, kind }: { id: number; channel: string; kind?: string },
  typedIn: string,
): Promise<Content | undefined> {
  const { database, clock, stopping } = desk;
  const subject = md`${kind ? "Request" : "Run"} ${id}`;
  const deadline = clock.now() + MINUTE;
  while (!stopping.aborted) {
    const isLastLook = clock.now() >= deadline;
    const links = await linksTo(desk, [{ id }]);
    if (links.size > 0) {
      if (typedIn === channel) return undefined;
      return notice(md`The card for ${runLink(id, links, kind ? "request" : "run")} is in ${channelLink(channel)}.`);
    }
    const refused = await refusalFor(database, id);
    if (refused) return cardRefusedReply(subject, channel, refused, mention(desk.home()?.user_id ?? "upkeel"));
    if (isLastLook) break;
    await clock.sleep(LOOK_EVERY, stopping).catch(() => {});
  }
  return notice(md`${subject} is stored. Its card will appear in ${channelLink(channel)} once Slack takes it.`);
}
