import { z } from "zod";
import type { Action } from "../engine/handler.ts";
import { exists } from "../hosts/exists.ts";
import type { Job } from "../hosts/host.ts";
import { HOME, layoutOf } from "../hosts/layout.ts";
import { MINUTE } from "../runtime/clock.ts";
import { type Script, sh } from "../runtime/shell.ts";
import { jobAction } from "./job.ts";
import type { Site } from "./site.ts";

const params = z.object({ keep: z.number().min(1), rehearsal: z.boolean().default(false) });

/** No run follows a rehearsal, so its images go as well, and its jobs' records once this one has been read. */
const undoRehearsal = (key: string): Script => sh`
for image in $(cat ${layoutOf(key).root}/staged/*.images/pulled 2>/dev/null); do
  crictl rmi "$image" 2>/dev/null || ctr -n k8s.io images rm "$image" || true
done
systemd-run --quiet --collect --on-active 30 rm -rf ${HOME}/jobs/${key}`;

/** Removes what the run staged. Its backup stays, with the newest earlier ones, `keep` in all. */
function tidyJob(key: string, { keep, rehearsal }: z.infer<typeof params>): Job {
  const layout = layoutOf(key);
  return {
    kind: "tidy",
    params: { key, keep },
    script: sh`
${rehearsal ? undoRehearsal(key) : sh``}
rm -rf ${layout.root}/staged
if [[ -e ${layout.backup(0)}/SHA256SUMS ]]; then
  cd ${HOME}/runs
  for old in $(ls -t -- */backup-0/SHA256SUMS | cut -d/ -f1 | grep -vxF ${key} | tail -n +${keep} || true); do
    rm -rf -- "$old" "../jobs/$old"
  done
else
  rm -rf ${layout.root}
fi`,
  };
}

/** A node runs one job at a time, so this also waits for any command that is still in flight there. */
export const tidyAction = (site: Site): Action =>
  jobAction(site, {
    timeoutMs: 20 * MINUTE,
    job: (_, { step }) => tidyJob(site.key, params.parse(step.params)),
    fault: async (host) =>
      (await host.read(exists(`${layoutOf(site.key).root}/staged`))) ? "the staged files are still there" : undefined,
  });
