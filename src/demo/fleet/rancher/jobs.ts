import { z } from "zod";
import { SECOND } from "../../../runtime/clock.ts";
import { takeSnapshot } from "../jobs/backup.ts";
import { Exit, type Program, program, type Shell, type Steps, sealed } from "../jobs/program.ts";
import { stopKubelet } from "../kubelet.ts";
import type { Machine } from "../machine.ts";
import type { Installation } from "./installation.ts";

const unit = z.object({ unit: z.string() });
const release = z.object({ version: z.string(), directory: z.string() });
const fromBackup = unit.extend({ backup: z.string() });

function install(machine: Machine, version: string): void {
  const staged = [...machine.directories.values()].some((one) => one.holds === "packages" && one.version === version);
  if (machine.install === "dnf" && !staged) throw new Exit(`error: File not found by glob: rke2-*${version}*.rpm`);
  machine.files.kubelet = version;
}

function requireHeld({ held }: Machine): void {
  if (!held) throw new Exit("The service was started again during the restore.");
}

export function rancherJobs(installation: Installation): Record<string, Program> {
  const { flavour } = installation.spec;

  function* restart({ world, machine }: Shell, params: z.infer<typeof unit>): Steps {
    if (params.unit !== installation.unitOf(machine)) throw new Exit(`Unit ${params.unit} not found.`);
    yield SECOND;
    installation.restart(world, machine);
  }

  return {
    "stage-images": program(release.extend({ images: z.array(z.string()) }), function* ({ machine }, params) {
      const { archives, images } = installation.of(machine);
      if (archives.length) throw new Exit("dial tcp: lookup registry-1.docker.io: no such host");
      yield 4 * SECOND;
      for (const image of params.images) images.add(image);
      machine.directories.set(params.directory, { holds: "images" });
    }),

    "load-archives": program(release.extend({ staged: z.string() }), function* ({ machine }, { staged, directory }) {
      const { names } = sealed(machine, staged, "binaries");
      if (!installation.of(machine).zstd && names.some((name) => name.endsWith(".zst"))) {
        throw new Exit("zstd: command not found");
      }
      yield 10 * SECOND;
      machine.directories.set(directory, { holds: "images" });
    }),

    snapshot: program(z.object({ directory: z.string(), datastore: z.string() }), function* (shell, params) {
      if (params.datastore !== (installation.spec.sqlite ? "sqlite" : "etcd")) {
        throw new Exit(`${params.datastore} datastore disabled`);
      }
      yield* takeSnapshot(shell, params.directory);
    }),

    swap: program(release.extend(unit.shape), function* (shell, params) {
      const { machine } = shell;
      const node = installation.of(machine);
      const { version, names } = sealed(machine, params.directory, "binaries");
      const archives = names.filter((name) => name.includes("images"));
      if (machine.install !== "dnf" && names.length === archives.length) throw new Exit(`${flavour}: No such file`);
      install(machine, version);
      if (archives.length) node.archives = archives;
      else if (node.archives.length) machine.kubeletFault = { version, error: "failed to get runtime image" };
      yield* restart(shell, params);
    }),

    revert: program(fromBackup, function* (shell, params) {
      install(shell.machine, sealed(shell.machine, params.backup, "backup").files.kubelet);
      yield* restart(shell, params);
    }),

    "prepare-restore": program(
      z.object({ backup: z.string(), snapshot: z.string().optional() }),
      function* ({ machine }, { backup, snapshot }) {
        yield SECOND;
        if (snapshot) sealed(machine, snapshot, "snapshot");
        if (sealed(machine, backup, "backup").trust !== machine.trust) {
          throw new Exit("A CA, an encryption key or the token changed since the backup.");
        }
      },
    ),

    "stop-node": program(unit, function* ({ machine }) {
      machine.held = true;
      stopKubelet(machine);
      machine.staticPods.clear();
      yield 2 * SECOND;
      machine.containers.clear();
    }),

    "restore-node": program(
      fromBackup.extend({ etcd: z.boolean(), sqlite: z.string().optional() }),
      function* ({ machine }, { backup, etcd, sqlite }) {
        requireHeld(machine);
        yield SECOND;
        if (etcd) machine.data = undefined;
        if (sqlite) machine.data = structuredClone(sealed(machine, sqlite, "snapshot").store);
        const { kubelet } = sealed(machine, backup, "backup").files;
        if (kubelet !== machine.files.kubelet) install(machine, kubelet);
      },
    ),

    "cluster-reset": program(
      z.object({ snapshot: z.string(), mark: z.string() }),
      function* ({ world, machine }, params) {
        requireHeld(machine);
        const { store } = sealed(machine, params.snapshot, "snapshot");
        yield 10 * SECOND;
        machine.data = structuredClone(store);
        world.members = [machine.name];
        machine.directories.set(`${params.mark}.done`, { holds: "marker" });
      },
    ),

    "start-node": program(unit, function* (shell, params) {
      shell.machine.held = false;
      yield* restart(shell, params);
    }),
  };
}
