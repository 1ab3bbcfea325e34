import type { ClusterConfig } from "../config/config.ts";
import { listed } from "../runtime/words.ts";
import { isSame, lookAmong } from "./access.ts";
import type { Context } from "./context.ts";
import type { Person } from "./view.ts";
import { nameOf } from "./wording.ts";

/**
 * Those of `approvers` who may no longer approve, on all these clusters, what `asker` asked for. A group that Slack
 * cannot list is taken to hold them still, since an outage of Slack must stop no run. Call it before a row is held.
 */
export async function lapsedAmong(
  context: Context,
  clusters: readonly ClusterConfig[],
  approvers: readonly Person[],
  asker?: Person,
): Promise<Person[]> {
  async function mayStill(person: Person, { approvers: allowed, selfApprove }: ClusterConfig): Promise<boolean> {
    if (person.via === "cli") return true;
    if (asker && isSame(person, asker) && !selfApprove) return false;
    const { found, unread } = await lookAmong(context, person.id, allowed);
    return found || unread.length > 0;
  }
  const verdicts = await Promise.all(
    approvers.map((person) => Promise.all(clusters.map((cluster) => mayStill(person, cluster)))),
  );
  return approvers.filter((_, index) => verdicts[index]?.includes(false));
}

export const without = (people: readonly Person[], lapsed: readonly Person[]): Person[] =>
  people.filter((person) => !lapsed.some((other) => isSame(person, other)));

/** Empty when there are none. */
export const describeLapsed = (lapsed: readonly Person[]): string =>
  lapsed.length ? `${listed(lapsed.map(nameOf))} may no longer approve this, so their approval does not count.` : "";
