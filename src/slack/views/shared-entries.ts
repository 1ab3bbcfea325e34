import { joined, type Markup, md, name, sizeOf } from "../text.ts";

/** Leaves room in one section for what is said of them. */
const NAMES_SIZE = 1400;

interface Entry {
  clusters: string[];
  lines: Markup[];
}

function headingOf(clusters: readonly string[]): Markup {
  const names = joined(clusters.map(name), ", ");
  return clusters.length > 3 ? md`*${clusters.length} clusters:* ${names}` : md`*${names}*`;
}

/** One entry for the clusters of which the same is said, where the first of them stood. */
export function sharedEntries(each: readonly { cluster: string; lines: Markup[] }[]): (Entry & { heading: Markup })[] {
  const entries: Entry[] = [];
  const latest = new Map<string, Entry>();
  for (const { cluster, lines } of each) {
    const said = joined(lines).text;
    const known = latest.get(said);
    const entry = known && sizeOf(known.clusters.join(", ")) < NAMES_SIZE ? known : { clusters: [], lines };
    if (entry !== known) entries.push(entry);
    entry.clusters.push(cluster);
    latest.set(said, entry);
  }
  return entries.map((entry) => ({ ...entry, heading: headingOf(entry.clusters) }));
}
