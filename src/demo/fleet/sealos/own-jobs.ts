import { z } from "zod";
import { BINARIES } from "../../../hosts/releases.ts";
import { SECOND } from "../../../runtime/clock.ts";
import { Exit, type Program, program } from "../jobs/program.ts";
import type { Machine } from "../machine.ts";
import { CLUSTERFILE, type Installation, mountPointOf } from "./installation.ts";

const delivery = z.object({ version: z.string(), directory: z.string(), archive: z.string() });

const entry = z.object({
  path: z.literal(CLUSTERFILE),
  image: z.string(),
  version: z.string(),
  mounts: z.boolean(),
  mountPoint: z.string().optional(),
});

/** The jobs that only a sealos cluster has. */
export function ownJobs(sealos: Installation): Record<string, Program> {
  function pull(machine: Machine, image: string): void {
    const { clusterImages } = sealos.on(machine);
    if (!clusterImages) throw new Exit("sealos: command not found");
    if (clusterImages.includes(`docker.io/${image}`)) return;
    const refusal = sealos.refusalOf(image);
    if (refusal) throw new Exit(refusal);
    clusterImages.push(`docker.io/${image}`);
  }

  return {
    "unpack-cluster-image": program(
      delivery.extend({ image: z.string(), binaries: z.string() }),
      function* ({ machine }, { image, directory, binaries, archive }) {
        pull(machine, image);
        yield 10 * SECOND;
        for (const path of [archive, ...BINARIES.map((name) => `${binaries}/${name}`)]) machine.arrived.add(path);
        machine.directories.set(directory, { holds: "marker" });
      },
    ),

    "load-registry": program(delivery, function* ({ machine }, { version, directory, archive }) {
      if (!machine.arrived.has(archive)) throw new Exit(`tar: ${archive}: Cannot open: No such file or directory`);
      yield 3 * SECOND;
      if (machine.name === sealos.registry.node) sealos.registry.versions.add(version);
      machine.directories.set(directory, { holds: "marker" });
    }),

    "record-version": program(entry, function* ({ machine }, { path, image, version, mounts, mountPoint }) {
      const node = sealos.on(machine);
      const before = node.clusterfile;
      if (!before) return;
      if (before === "unreadable") throw new Exit(`${path} has no rootfs mount that is also in spec.image.`);
      if (mounts) pull(machine, image);
      yield SECOND;
      const mounted = mounts ? mountPointOf(version) : (mountPoint ?? before.mountPoint);
      node.clusterfile = { image, version, others: 0, mountPoint: mounted };
    }),

    "align-rootfs": program(z.object({}), function* ({ machine }) {
      yield SECOND;
      sealos.on(machine).rootfs = machine.files.kubelet;
    }),

    "reissue-identities": program(z.object({}), function* ({ machine }) {
      if (!sealos.on(machine).hasOpenssl) throw new Exit("openssl: command not found");
      yield SECOND;
      sealos.on(machine).oldIdentities = false;
    }),
  };
}
