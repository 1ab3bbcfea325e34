import type { Procedure } from "../../planning/procedure.ts";
import type { Outline } from "../../runs/view.ts";
import { counted } from "../../runtime/words.ts";
import { type Markup, md, name, upTo } from "../text.ts";

const MOMENTS = Object.entries({
  beforeRun: "Before the run",
  beforeNode: "Before each node",
  whileDrained: "While a node is drained",
  afterNode: "After each node",
  canary: "After the canary",
  afterRun: "After the run",
});

function turnLine({ title, first, nodes, atOnce, undrained }: Procedure["turns"][number], index: number): Markup {
  const who = nodes === 1 ? name(first) : md`${counted(nodes, "node")}, ${atOnce} at a time`;
  const kept = undrained === 0 ? "" : undrained === nodes ? ", with no drain" : `, ${undrained} with no drain`;
  return md`${index + 1}. ${upTo(100, title)}: ${who}${kept}`;
}

/** The hooks and pools that an approval covers. Nothing where upkeel.yaml sets none. */
export function procedureLines({ rules, procedure }: Outline): Markup[] {
  if (!rules.policy) return [];
  const { turns, extras } = procedure;
  const titled = (title: string, lines: Markup[]) => (lines.length > 0 ? [md`*${title}*`, ...lines] : []);
  return [
    ...titled("Workers, in this order", turns.map(turnLine)),
    ...MOMENTS.flatMap(([moment, label]) =>
      titled(
        label,
        extras.filter((extra) => extra.moment === moment).map(({ title }) => md`• ${upTo(150, title)}`),
      ),
    ),
  ];
}
