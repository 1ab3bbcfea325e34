import { setTimeout as delay } from "node:timers/promises";
import { buttonsOf, textOf } from "../../src/demo/slack/stand-in.ts";
import { SECOND } from "../../src/runtime/clock.ts";
import { APPROVER, CHANNEL, REQUESTER } from "../lab/team.ts";
import { TO } from "./lean-cluster.ts";
import { ms, percentile, repeat, report, timed } from "./measure.ts";

const TRIES = 3;
/** An answer in several messages is over when none has come for this long. */
const QUIET = SECOND / 4;
/** The bot posts about once a second, and its wait for that turn is not part of an answer. */
const POST_EVERY = 1.1 * SECOND;

/** From each Slack command to the whole of its answer. c2 has no windows, and c3 and c4 are in the group `pair`. */
export async function benchAnswers(slack) {
  const type = (text) => slack.command({ user: REQUESTER, channel: CHANNEL, text });

  /** `words` tell the answer from a refusal. */
  async function untilTold(text, words) {
    const [start, before] = [performance.now(), slack.ephemerals(REQUESTER).length];
    const told = () => slack.ephemerals(REQUESTER).slice(before);
    let [count, last] = [0, start];
    const stop = slack.onChange(() => {
      if (told().length > count) [count, last] = [told().length, performance.now()];
    });
    await type(text);
    await slack.until(() => told().some((each) => words.test(textOf(each))));
    while (performance.now() - last < QUIET) await delay(QUIET / 5);
    stop();
    return last - start;
  }

  async function untilCard(text) {
    await delay(POST_EVERY);
    const before = slack.messages().length;
    return timed(() => type(text).then(() => slack.until(() => slack.messages().length > before)));
  }

  const hasInputs = () => slack.modal(REQUESTER)?.blocks.some((block) => block.type === "input");
  const untilForm = (text) =>
    timed(() => type(text).then(() => slack.until(hasInputs))).finally(() => slack.dismiss({ user: REQUESTER }));

  async function median(text, measure, words) {
    const times = await repeat(TRIES, () => measure(text, words));
    report(`/upgrade ${text}`, ms(percentile(times, 50)));
  }
  const once = async (text, measure, words) => report(`/upgrade ${text}, once`, ms(await measure(text, words)));

  console.log(`  Whole answers in Slack, median of ${TRIES}, with simulated clusters of 3 nodes:`);
  await median("help", untilTold, /history/);
  await median("status", untilTold, /c10\b/);
  await median("status c3", untilTold, /v1\.31\.4/);
  await median("history c3", untilTold, /succeeded/i);
  await median("windows c3", untilTold, /Berlin/);
  await median(`plan c3 ${TO}`, untilTold, /Only a plan/);
  await median("", untilForm);
  await once("window c5 now 2h benchmark", untilCard);
  await once("freeze c6 3d benchmark", untilCard);
  await once("unfreeze c6", untilTold, /lifted/i);
  await once("pair patch", untilCard);
  await once(`c2 ${TO}`, untilCard);
  const message = slack.messages().findLast((each) => buttonsOf(each).includes("Approve"));
  await slack.click({ user: APPROVER, message, label: "Approve" });
  await slack.until(() => /succeeded/i.test(slack.current(message).text));
  await median("rollback c2", untilForm);
}
