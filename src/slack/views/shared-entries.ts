import { joined, type Markup, md, name } from "../text.ts";

const MOST_NAMES = 20;

interface Entry {
  clusters: string[];
  lines: Markup[];
}

/** One entry for the clusters of which the same is said, where the first of them stood. */
export function sharedEntries(each: readonly { cluster: string; lines: Markup[] }[]): (Entry & { heading: Markup })[] {
  const entries: Entry[] = [];
  const latest = new Map<string, Entry>();
  for (const { cluster, lines } of each) {
    const said = joined(lines).text;
    const known = latest.get(said);
    const entry = known && known.clusters.length < MOST_NAMES ? known : { clusters: [], lines };
    if (entry !== known) entries.push(entry);
    entry.clusters.push(cluster);
    latest.set(said, entry);
  }
  return entries.map((entry) => ({ ...entry, heading: md`*${joined(entry.clusters.map(name), ", ")}*` }));
}
