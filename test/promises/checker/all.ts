import { approval } from "./approval.ts";
import { availability } from "./availability.ts";
import { crashes } from "./crashes.ts";
import { losses } from "./losses.ts";
import { oneHolder } from "./one-holder.ts";
import { scene } from "./scene.ts";
import { slack } from "./slack.ts";
import { success } from "./success.ts";

/** In the order of the promises. None of them uses code from src/. */
const JUDGES = [approval, oneHolder, availability, crashes, success, losses, slack];

/** Each judge sees every entry of its types, with the scene as it was just before that entry. */
export function violationsIn(history, schedule) {
  const found = new Map();
  const { now, advance } = scene();
  const judges = JUDGES.map((judge, index) =>
    judge(now, schedule, (what) => {
      const promise = index + 1;
      if (!found.has(`${promise} ${what}`)) found.set(`${promise} ${what}`, { promise, what, at: now.at });
    }),
  );
  for (const entry of history) {
    now.at = entry.at;
    for (const judge of judges) judge[entry.type]?.(entry);
    advance[entry.type]?.(entry);
  }
  return [...found.values()];
}
