import { posix } from "node:path";
import type { Address } from "../../config/config.ts";
import { type Host, type Job, type JobName, type JobStatus, type Query, UNFENCED } from "../../hosts/host.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { launch } from "./jobs/launch.ts";
import type { Line } from "./line.ts";
import { type Machine, snapshotAt } from "./machine.ts";
import { fieldsFor } from "./queries.ts";

const fenced = (node: string): UpkeelError =>
  new UpkeelError("fenced", `${node} has been claimed by a later run or replica.`);

function admits(machine: Machine, epoch: number): boolean {
  machine.epoch = Math.max(machine.epoch, epoch);
  return machine.epoch === epoch || epoch === UNFENCED;
}

export class SimulatedHost implements Host {
  constructor(
    private readonly line: Line,
    private readonly address: Address,
  ) {}

  private machine(): Machine {
    return this.line.reach(this.address);
  }

  async read<T>({ kind, params, schema }: Query<T>): Promise<T> {
    return schema.parse(fieldsFor(this.line.world, this.machine(), kind, params));
  }

  async fence(epoch: number): Promise<void> {
    const node = this.machine().name;
    const claim = () => (admits(this.machine(), epoch) ? "done" : "fenced");
    if ((await this.line.cause({ type: "fence", node, epoch }, claim)) === "fenced") throw fenced(node);
  }

  async start(name: JobName, job: Job, turn: { attempt: number; epoch: number }): Promise<"started" | "busy"> {
    const node = this.machine().name;
    const effect = { type: "job", node, ...name, ...turn, kind: job.kind, params: job.params } as const;
    const outcome = await this.line.cause(effect, () => {
      const machine = this.machine();
      if (!admits(machine, turn.epoch)) return "fenced";
      if (machine.job) return "busy";
      const before = machine.jobs.get(`${name.run}/${name.name}`);
      if (before?.code !== undefined && before.attempt >= turn.attempt) return "joined";
      launch(this.line.world, machine, name, job, turn.attempt);
      return "started";
    });
    if (outcome === "fenced") throw fenced(node);
    return outcome === "busy" ? "busy" : "started";
  }

  async status({ run, name }: JobName, waitMs: number): Promise<JobStatus> {
    const { clock } = this.line;
    const deadline = clock.now() + waitMs;
    for (;;) {
      const machine = this.machine();
      const job = machine.jobs.get(`${run}/${name}`);
      if (!job) return { state: "absent" };
      const { attempt, output, code, nextAt } = job;
      if (code !== undefined) return { state: "exited", attempt, output, code };
      if (job !== machine.job) return { state: "lost", attempt, output };
      if (clock.now() >= deadline) return { state: "running", attempt, output };
      await clock.sleep(Math.min(deadline, nextAt) - clock.now());
    }
  }

  async upload(localPath: string): Promise<void> {
    throw new TypeError(`Simulated nodes download their releases, and nothing should send them ${localPath}.`);
  }

  /** Copies snapshots and loose files. A snapshot counts once its seal has followed its data. */
  async copy(path: string, to: Host, toPath: string): Promise<void> {
    if (!(to instanceof SimulatedHost)) throw new TypeError("A file can only be copied between nodes of one cluster.");
    await this.line.cause({ type: "file", node: to.machine().name, path: toPath }, () => {
      const [source, target] = [this.machine(), to.machine()];
      const snapshot = snapshotAt(source, posix.dirname(path));
      if (!snapshot && !source.arrived.has(path))
        throw new UpkeelError("copy-failed", `${source.name}: ${path}: No such file or directory`);
      const { dir, base } = posix.parse(toPath);
      target.arrived.add(toPath);
      if (snapshot && base === "SHA256SUMS" && target.arrived.has(`${dir}/etcd.db`))
        target.directories.set(dir, snapshot);
      return "done";
    });
  }
}
