import { posix } from "node:path";
import { z } from "zod";
import { HOME } from "../../../hosts/layout.ts";
import { SECOND } from "../../../runtime/clock.ts";
import { startKubelet } from "../kubelet.ts";
import { backupAt, removeUnder, runsOn } from "../machine.ts";
import { digestOf } from "../releases.ts";
import { Exit, type Program, program, sealed } from "./program.ts";

const strings = z.array(z.string());
const place = z.object({ directory: z.string() });
const release = place.extend({ version: z.string() });

/** The jobs that bring files to a node, install them and clear them away. */
export const stagingPrograms: Record<string, Program> = {
  "stage-binaries": program(
    release.extend({ names: strings, sums: strings }),
    function* ({ machine, say }, { directory, version, names, sums }) {
      yield names.length * SECOND;
      for (const [index, name] of names.entries()) {
        if (sums[index] !== digestOf(version, machine.arch, name)) {
          throw new Exit(`${name}: FAILED\nsha256sum: WARNING: 1 computed checksum did NOT match`);
        }
        say(`${name}: OK`);
      }
      machine.directories.set(directory, { holds: "binaries", version, names });
    },
  ),

  "stage-images": program(z.object({ version: z.string(), list: z.string() }), function* (shell, { version, list }) {
    const directory = posix.dirname(list);
    sealed(shell.machine, posix.join(directory, "..", version), "binaries");
    shell.say(`Pulling registry.k8s.io/kube-proxy:${version}`);
    yield 4 * SECOND;
    shell.machine.directories.set(directory, { holds: "images" });
  }),

  // A kubelet fault stands for what only a real start shows, so the dry start passes it.
  "dry-start": program(
    release.extend({ kubelet: z.boolean() }),
    function* ({ machine }, { directory, version, kubelet }) {
      const { names } = sealed(machine, posix.join(directory, "..", version), "binaries");
      if (kubelet && !names.includes("kubelet")) throw new Exit("kubelet: No such file or directory");
      yield SECOND;
      machine.directories.set(directory, { holds: "verdict" });
    },
  ),

  "stage-packages": program(
    release.extend({ manager: z.string() }),
    function* ({ machine }, { directory, version, manager }) {
      if (manager !== machine.install) throw new Exit(`${manager}: command not found`);
      yield 3 * SECOND;
      machine.directories.set(directory, { holds: "packages", version, names: ["kubeadm", "kubelet", "kubectl"] });
    },
  ),

  "stage-etcd-tools": program(place, function* ({ machine }, { directory }) {
    yield SECOND / 2;
    if (!machine.staticPods.has("etcd")) throw new Exit("Found no etcdctl, in a running etcd pod or on this node.");
    machine.directories.set(directory, { holds: "etcd-tools" });
  }),

  "save-images": program(place, function* ({ machine }, { directory }) {
    yield 2 * SECOND;
    machine.directories.set(directory, { holds: "images" });
  }),

  swap: program(release, function* ({ world, machine }, { directory }) {
    const staged = sealed(machine, directory, machine.install === "binary" ? "binaries" : "packages");
    if (staged.names.includes("kubelet")) machine.files.kubelet = staged.version;
    yield SECOND;
    startKubelet(world, machine);
  }),

  tidy: program(z.object({ key: z.string(), keep: z.number() }), function* ({ machine }, { key, keep }) {
    const root = `${HOME}/runs/${key}`;
    removeUnder(machine, `${root}/staged`);
    yield SECOND / 2;
    const others = runsOn(machine).filter((run) => run !== key);
    const pruned = backupAt(machine, `${root}/backup-0`) ? others.slice(keep - 1) : [key];
    for (const run of pruned) removeUnder(machine, `${HOME}/runs/${run}`);
  }),
};
