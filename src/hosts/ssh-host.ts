import { posix } from "node:path";
import { z } from "zod";
import { UpkeelError } from "../runtime/errors.ts";
import { type Script, sh } from "../runtime/shell.ts";
import type { Connection } from "../ssh/connection.ts";
import { type Host, type Job, type JobName, type JobStatus, type Query, type Turn, UNFENCED } from "./host.ts";
import { HOME } from "./layout.ts";

/** One name for every job's unit, so that systemd itself refuses a second one. */
const UNIT = "upkeel-job.service";

/** A node that is shutting down or starting up kills scripts, and has sshd running for a moment without systemd. */
const KILLED = 128;
const NO_SYSTEMD =
  /Failed to connect to .*bus|Transport endpoint is not connected|Transaction .* is destructive|Connection reset by peer/;

const PRELUDE = sh`
field() { printf '%s=' "$1"; printf '%s' "\${2:-}" | base64 -w0; echo; }
active() { case $(systemctl is-active ${UNIT}) in active | activating | deactivating) ;; *) return 1 ;; esac; }`;

const jobDirectory = ({ run, name }: JobName): string => `${HOME}/jobs/${run}/${name}`;

const fence = (epoch: number): Script => sh`
set -e
install -d -m 700 ${HOME}
exec 9>${HOME}/lock
flock -w 20 9
seen=$(cat ${HOME}/epoch 2>/dev/null || echo 0)
if ((seen > ${epoch} && ${epoch} != ${UNFENCED})); then field answer fenced; exit 0; fi
if ((seen < ${epoch})); then echo ${epoch} >${HOME}/epoch.new; sync ${HOME}/epoch.new; mv ${HOME}/epoch.new ${HOME}/epoch; fi`;

// The exit status is written last, after the job's writes have reached the disk, and appears whole.
const runner = (timeoutMs: number): Script => sh`
cd "$(dirname "$0")"
umask 022
(cd / && HOME=/root exec timeout -k 30 ${Math.ceil(timeoutMs / 1000)} bash -euo pipefail "$OLDPWD/script") </dev/null >output 2>&1
echo $? >exit.new && sync -f . && mv exit.new exit`;

const answer = z.object({ answer: z.enum(["started", "busy", "fenced"]) });

const status = z.union([
  z.object({ state: z.literal("absent") }),
  z.object({ state: z.enum(["running", "lost"]), attempt: z.coerce.number(), output: z.string() }),
  z.object({ state: z.literal("exited"), attempt: z.coerce.number(), output: z.string(), code: z.coerce.number() }),
]);

export class SshHost implements Host {
  constructor(
    private readonly name: string,
    private readonly connection: Connection,
  ) {}

  async read<T>({ kind, script, schema, timeoutMs }: Omit<Query<T>, "params">): Promise<T> {
    const { code, stdout, stderr } = await this.connection.run(
      sh`${PRELUDE}
${script}`,
      { timeoutMs },
    );
    if (code !== 0) {
      const said = stderr.trim().split("\n").slice(-3).join(" ");
      throw new UpkeelError("node-command-failed", `${this.name}: ${kind} exited with ${code}: ${said}`, {
        output: stderr,
        transient: code > KILLED || NO_SYSTEMD.test(stderr),
      });
    }
    const fields = [...stdout.matchAll(/^(\w+)=(\S*)$/gm)].map(([, name, value]) => [
      name,
      Buffer.from(value ?? "", "base64").toString(),
    ]);
    return schema.parse(Object.fromEntries(fields));
  }

  async fence(epoch: number): Promise<void> {
    await this.fenced("fencing", epoch, sh`field answer started`);
  }

  start(name: JobName, job: Job, { attempt, epoch, timeoutMs }: Turn): Promise<"started" | "busy"> {
    const directory = jobDirectory(name);
    return this.fenced(
      `starting ${job.kind}`,
      epoch,
      sh`
if active; then field answer busy; exit 0; fi
mkdir -p ${directory} && cd ${directory}
if [[ -e exit ]] && (($(cat attempt) >= ${attempt})); then field answer started; exit 0; fi
if [[ -e output ]]; then cat output >>earlier-output; fi
rm -f exit output
printf '%s\n' ${job.script.text} >script
printf '%s\n' ${runner(timeoutMs).text} >run
echo ${directory} >${HOME}/current
echo ${attempt} >attempt
systemd-run --quiet --collect --unit ${UNIT} --setenv PATH="$PATH" --setenv LC_ALL=C /bin/bash ${directory}/run 9>&-
field answer started`,
    );
  }

  status(name: JobName, waitMs: number): Promise<JobStatus> {
    const directory = jobDirectory(name);
    const script = sh`
running() { [[ $(cat ${HOME}/current) == ${directory} ]] && active; }
if [[ ! -e ${directory}/attempt ]]; then field state absent; exit 0; fi
cd ${directory}
if [[ ! -e exit ]] && running; then
  for ((i = 0; i < ${Math.ceil(waitMs / 100)}; i++)); do [[ -e exit ]] && break; sleep 0.1; done
fi
# Under the lock, and the unit before the file, so that a job that is just starting or ending is not taken for lost.
exec 9<${HOME}/lock
flock -s -w 20 9
if running && [[ ! -e exit ]]; then field state running
elif [[ -e exit ]]; then field state exited; field code "$(cat exit)"
else field state lost; fi
field attempt "$(cat attempt)"
field output "$(tail -c 65536 output 2>/dev/null | tr -d '\0')"`;
    return this.read({ kind: "following a job", script, schema: status });
  }

  async upload(localPath: string, remotePath: string): Promise<void> {
    await this.makeRoomFor(remotePath);
    await this.connection.upload(localPath, remotePath);
  }

  async copy(path: string, to: Host, toPath: string): Promise<void> {
    if (!(to instanceof SshHost)) throw new TypeError("A file can only be copied between nodes of one cluster.");
    await to.makeRoomFor(toPath);
    await this.connection.copyTo(path, to.connection, toPath);
  }

  private async makeRoomFor(path: string): Promise<void> {
    const script = sh`install -d -m 700 ${HOME} && mkdir -p ${posix.dirname(path)}`;
    await this.read({ kind: "making a directory", script, schema: z.object({}) });
  }

  private async fenced(kind: string, epoch: number, then: Script): Promise<"started" | "busy"> {
    const script = sh`${fence(epoch)}
${then}`;
    const found = await this.read({ kind, script, schema: answer });
    if (found.answer !== "fenced") return found.answer;
    throw new UpkeelError("fenced", `${this.name} has been claimed by a later run or replica.`, {
      fix: `If none is at work, a database's clock ran ahead: delete ${HOME}/epoch on the node.`,
    });
  }
}
