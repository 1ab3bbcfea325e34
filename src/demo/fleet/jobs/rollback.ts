import { z } from "zod";
import { SECOND } from "../../../runtime/clock.ts";
import { startKubelet, stopKubelet } from "../kubelet.ts";
import { Exit, type Program, program, sealed } from "./program.ts";

const from = z.object({ backup: z.string() });
const restoring = from.extend({ prepared: z.string().optional() });

const BUMP = 1_000_000_000;

export const rollbackPrograms: Record<string, Program> = {
  revert: program(from.extend({ version: z.string().optional() }), function* ({ world, machine }, { backup, version }) {
    const { files } = sealed(machine, backup, "backup");
    machine.files.config = files.config;
    machine.configWrittenAt = 0;
    if (!version) return;
    machine.files.kubelet = files.kubelet;
    yield SECOND;
    startKubelet(world, machine);
  }),

  "revert-manifests": program(from, function* ({ machine }, { backup }) {
    const { files } = sealed(machine, backup, "backup");
    yield SECOND;
    machine.files.manifests = { ...files.manifests };
  }),

  "prepare-restore": program(restoring.extend({ snapshot: z.string() }), function* ({ world, machine }, params) {
    const { trust } = sealed(machine, params.backup, "backup");
    if (!params.prepared) return;
    const snapshot = sealed(machine, params.snapshot, "snapshot");
    if (trust !== machine.trust) throw new Exit("A CA or an encryption key changed since the backup.");
    if (!snapshot.members.includes(machine.name))
      throw new Exit(`${machine.name} is not one of the snapshot's members.`);
    yield 2 * SECOND;
    const token = JSON.stringify([params.prepared, snapshot.at]);
    const store = world.unpacked.get(token) ?? {
      ...structuredClone(snapshot.store),
      revision: world.store.revision + BUMP,
    };
    world.unpacked.set(token, store);
    machine.directories.set(params.prepared, { holds: "etcd-data", store });
  }),

  "stop-node": program(from, function* ({ machine }, { backup }) {
    const { pods } = sealed(machine, backup, "backup");
    machine.held = true;
    stopKubelet(machine);
    for (const name of machine.staticPods.keys()) if (name !== "etcd") machine.staticPods.delete(name);
    yield 2 * SECOND;
    for (const uid of machine.containers.keys()) if (!pods.includes(uid)) machine.containers.delete(uid);
  }),

  "restore-node": program(restoring, function* ({ machine }, { backup, prepared }) {
    if (!machine.held) throw new Exit("The kubelet was started again during the restore.");
    const { files } = sealed(machine, backup, "backup");
    if (prepared) {
      const { store } = sealed(machine, prepared, "etcd-data");
      machine.staticPods.delete("etcd");
      yield 2 * SECOND;
      machine.data = store;
    }
    machine.files = structuredClone(files);
    machine.configWrittenAt = 0;
  }),

  "start-node": program(z.object({}), function* ({ world, machine }) {
    machine.held = false;
    yield SECOND / 2;
    startKubelet(world, machine);
  }),
};
