import { z } from "zod";
import { type Script, sh } from "../runtime/shell.ts";
import type { Query } from "./host.ts";
import { HOME, type Layout } from "./layout.ts";

const LAST_RUN = sh`last_run() { (cd ${HOME}/runs && ls -t -- */backup-0/SHA256SUMS) 2>/dev/null | sed -n '1s#/.*##p'; }`;

/** A field of lines. */
export const rows = z.string().transform((text) => text.split("\n").filter(Boolean));

/** Shell: the fields that `backupFields` parses. */
export const BACKUP_FIELDS = (layout: Layout): Script => sh`${LAST_RUN}
field lastRun "$(last_run)"
field rounds "$(ls ${layout.root}/backup-*/SHA256SUMS 2>/dev/null | sed -E 's#.*/backup-([0-9]+)/.*#\1#')"
field snapshots "$(for seal in ${layout.snapshot("")}*/SHA256SUMS; do
  folder=\${seal%/*}
  if [[ -e $seal ]]; then echo "\${folder##*/snapshot-} $(($(date +%s) - $(cat "$folder/taken")))"; fi
done)"`;

export const backupFields = {
  /** The key of the last run that backed the node up. */
  lastRun: z.string(),
  /** The rounds that it has a backup of. */
  rounds: rows.transform((numbers) => numbers.map(Number)),
  /** `<name> <seconds since it was taken>` */
  snapshots: rows.transform((lines) =>
    lines.map((line) => ({ name: line.split(" ")[0] ?? "", ageMs: Number(line.split(" ")[1]) * 1000 })),
  ),
};

interface Found {
  key: string;
  remains: ReadonlyMap<string, { rounds: number[]; lastRun: string }>;
}

/** The run that has changed the cluster since the one with this key, if any has. */
export const laterRun = ({ key, remains }: Found): string | undefined =>
  [...remains.values()].find(({ rounds, lastRun }) => rounds.length && lastRun !== key)?.lastRun;

/** The last run that backed this control-plane node up, and its basis as JSON. Both are empty if there was none. */
export const lastRun: Query<{ key: string; basis: string }> = {
  kind: "last-run",
  params: {},
  script: sh`${LAST_RUN}
field key "$(last_run)"
field basis "$(cat ${HOME}/runs/"$(last_run)"/backup-0/basis.json 2>/dev/null)"`,
  schema: z.object({ key: z.string(), basis: z.string() }),
};
