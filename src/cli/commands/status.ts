import { loadConfig } from "../../config/load.ts";
import type { ClusterStatus } from "../../runs/control.ts";
import { utcTime } from "../../runs/wording.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { counted } from "../../runtime/words.ts";
import { describeRun, SUMMARY_COLUMNS, summaryCells } from "../describe.ts";
import { describeWindow } from "../describe-window.ts";
import { withRecords } from "../session.ts";
import { table } from "../table.ts";
import { type Options, report, type Terminal } from "../terminal.ts";

const COLUMNS = ["CLUSTER", "VERSION", "NEWER", "END OF LIFE", "WINDOW", ...SUMMARY_COLUMNS];

const lifeOf = (seen: ClusterStatus["seen"]): string | undefined =>
  seen?.endOfLife && `${seen.endOfLife.date}${seen.endOfLife.passed ? " (passed)" : ""}`;

const cellsOf = ({ cluster, seen, window, run }: ClusterStatus): string[] => [
  cluster,
  ...[seen?.version, seen?.newerPatch, lifeOf(seen)].map((cell) => cell ?? "-"),
  describeWindow(window),
  ...(run ? summaryCells(run) : ["none"]),
];

function describeSeen({ seen }: ClusterStatus): string[] {
  if (!seen) return [];
  const { at, distribution, version, nodes, notReady, newerPatch, endOfLife } = seen;
  const parts = [
    `${distribution} ${version} on ${counted(nodes, "node")}`,
    notReady && `${notReady} not ready`,
    newerPatch && `${newerPatch} is out`,
    endOfLife && `end of life ${lifeOf(seen)}`,
  ];
  return [`As of ${utcTime(at)}: ${parts.filter(Boolean).join(", ")}`];
}

const describeTrouble = ({ cluster, unreachable }: ClusterStatus): string[] =>
  unreachable ? [`The last look at ${cluster} failed: ${unreachable}`] : [];

export async function status(terminal: Terminal, options: Options & { log?: boolean }, name?: string): Promise<number> {
  return withRecords(terminal, options, await loadConfig(options.config, terminal.env), async (runs) => {
    const clusters = await runs.status(name);
    const [one] = name === undefined ? [] : clusters;
    const view = one?.run && (await runs.view(one.run.id));
    const notes = [...(one ? describeSeen(one) : []), ...clusters.flatMap(describeTrouble)];
    if (options.log) {
      const failure = view?.failures.at(-1);
      if (!view || !failure)
        throw new UpkeelError("no-failure", "--log needs a cluster whose last run has had a failure.");
      const log = await runs.failureLog(view.id, failure.eventId);
      report(terminal, options, { ...failure, log }, log.split("\n"));
    } else if (view) {
      report(terminal, options, { ...one, run: view }, [...notes, ...describeRun(view)]);
    } else {
      report(terminal, options, one ?? { clusters }, [...table([COLUMNS, ...clusters.map(cellsOf)]), ...notes]);
    }
    return 0;
  });
}
