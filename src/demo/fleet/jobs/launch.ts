import type { Job, JobName } from "../../../hosts/host.ts";
import type { JobRecord, Machine } from "../machine.ts";
import type { World } from "../world.ts";
import { backupPrograms } from "./backup.ts";
import { hookPrograms } from "./hooks.ts";
import { kubeadm } from "./kubeadm.ts";
import { Exit, type Program } from "./program.ts";
import { rollbackPrograms } from "./rollback.ts";
import { stagingPrograms } from "./staging.ts";

const PROGRAMS: Record<string, Program> = {
  ...stagingPrograms,
  ...backupPrograms,
  ...rollbackPrograms,
  ...hookPrograms,
  kubeadm,
};

const STARTS_IN = 200;

/** Starts a job that goes on by itself, until it ends or its machine loses power. */
export function launch(world: World, machine: Machine, { run, name }: JobName, job: Job, attempt: number): void {
  const { time } = world;
  const program = world.distribution.programs?.[job.kind] ?? PROGRAMS[job.kind];
  if (!program) throw new TypeError(`The simulator has no job "${job.kind}".`);
  const record: JobRecord = { attempt, output: "", nextAt: time.now };
  const say = (line: string): void => {
    record.output += `${line}\n`;
  };
  const steps = program({ world, machine, say }, job.params);
  const fault = machine.jobFaults.get(job.kind);

  function end(code: number): void {
    record.code = code;
    machine.job = undefined;
    world.history.push({ at: time.now, type: "job-ended", node: machine.name, name, code });
  }

  function advance(): void {
    if (machine.job !== record) return;
    try {
      if (fault && fault.times-- > 0) throw new Exit(fault.output);
      const { done, value } = steps.next();
      if (done) end(0);
      else goOnAfter(value);
    } catch (error) {
      if (!(error instanceof Exit)) throw error;
      say(error.message);
      end(1);
    }
  }

  function goOnAfter(ms: number): void {
    record.nextAt = time.now + ms;
    time.after(ms, advance);
  }

  machine.jobs.set(`${run}/${name}`, record);
  machine.job = record;
  goOnAfter(STARTS_IN);
}
