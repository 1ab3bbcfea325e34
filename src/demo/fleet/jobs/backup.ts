import { posix } from "node:path";
import { z } from "zod";
import { SECOND } from "../../../runtime/clock.ts";
import { isHealthyMember } from "../control-plane.ts";
import { stopRenewing } from "../store.ts";
import { Exit, type Program, program, type Shell, type Steps, sealed } from "./program.ts";

const backUp = z.object({ directory: z.string(), ownSettings: z.string().optional(), basis: z.string().optional() });

export function* takeSnapshot({ world, machine, say }: Shell, directory: string): Steps {
  machine.directories.delete(directory);
  if (!isHealthyMember(world, machine)) throw new Exit("Error: context deadline exceeded");
  const [store, at] = [structuredClone(world.store), world.time.now];
  for (const lease of store.tables.leases.values()) stopRenewing(lease, at);
  yield 2 * SECOND;
  say("Snapshot saved at etcd.db");
  machine.directories.set(directory, { holds: "snapshot", store, at, members: [...world.members] });
}

export const backupPrograms: Record<string, Program> = {
  "back-up": program(backUp, function* ({ world, machine }, { directory, ownSettings, basis }) {
    if (machine.directories.has(directory)) return;
    if (ownSettings) {
      const settings = z.record(z.string(), z.unknown()).parse(JSON.parse(ownSettings));
      machine.directories.set(posix.join(directory, "../patches"), { holds: "patches", settings });
    }
    yield SECOND;
    const [files, pods] = [structuredClone(machine.files), [...machine.containers.keys()]];
    machine.directories.set(directory, {
      holds: "backup",
      files,
      pods,
      basis,
      trust: machine.trust,
      at: world.time.now,
    });
  }),

  snapshot: program(z.object({ directory: z.string() }), function* (shell, { directory }) {
    sealed(shell.machine, posix.join(directory, "../etcd-tools"), "etcd-tools");
    yield* takeSnapshot(shell, directory);
  }),
};
