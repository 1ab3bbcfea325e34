import { z } from "zod";
import type { Handlers, StepContext } from "../../../engine/handler.ts";
import { minorOf } from "../../../facts/version.ts";
import { stageBinaries } from "../../../hosts/binaries.ts";
import { missingImage } from "../../../hosts/images.ts";
import { stagePackages } from "../../../hosts/packages.ts";
import { BINARIES } from "../../../hosts/releases.ts";
import { damage } from "../../../hosts/sealed.ts";
import { MINUTE } from "../../../runtime/clock.ts";
import { jobAction } from "../../../steps/job.ts";
import { saveImages } from "../node/backup.ts";
import { findEtcdctl, stageEtcdTools } from "../node/etcd.ts";
import { imageArchive, imageList } from "../node/upgrade.ts";
import { type Kit, versionOf } from "./kit.ts";

const timeoutMs = 30 * MINUTE;

export function stagingHandlers({ site, basis, layout, node, jobs, releases, etcdHosts }: Kit): Handlers {
  function binariesOf(context: StepContext) {
    const { version, names } = z
      .object({ version: z.string(), names: z.array(z.enum(BINARIES)) })
      .parse(context.step.params);
    const { arch } = node(context);
    return names.map((name) => ({
      name,
      path: `${layout.staged(version)}/${name}`,
      sha256: z.string().parse(basis.checksums[`${version}/${arch}/${name}`]),
      ...releases.locate(version, arch, name),
    }));
  }

  return {
    "stage-binaries": jobAction(site, {
      timeoutMs,
      async prepare(host, context) {
        for (const binary of binariesOf(context)) if ("file" in binary) await host.upload(binary.file, binary.path);
      },
      job: (_, context) => stageBinaries(layout.staged(versionOf(context)), versionOf(context), binariesOf(context)),
      fault: (host, context) => host.read(damage([layout.staged(versionOf(context))])),
    }),

    "stage-images": jobAction(site, {
      timeoutMs,
      async prepare(host, context) {
        if (context.step.params.again) return;
        const archives = await releases.imageArchives(versionOf(context), node(context).arch);
        for (const [index, file] of archives.entries())
          await host.upload(file, imageArchive(layout, versionOf(context), index));
      },
      job: (_, context) => jobs.stageImages(layout, basis, node(context), versionOf(context)),
      fault: (host, context) => host.read(missingImage(imageList(layout, versionOf(context)), node(context).criSocket)),
    }),

    "stage-packages": jobAction(site, {
      timeoutMs,
      job: (_, context) =>
        stagePackages(
          layout.packages(versionOf(context)),
          z.enum(["apt", "dnf"]).parse(node(context).install),
          versionOf(context),
        ),
      fault: (host, context) => host.read(damage([layout.packages(versionOf(context))])),
    }),

    "stage-etcd-tools": jobAction(site, {
      timeoutMs,
      async prepare(host) {
        const [member] = basis.externalEtcd ? etcdHosts : [];
        await member?.copy(await member.read(findEtcdctl), host, `${layout.etcdTools}/etcdctl`);
      },
      job: (_, { step }) =>
        stageEtcdTools(layout, step.target, !basis.externalEtcd && minorOf(basis.to) > minorOf(basis.applied)),
      fault: (host) => host.read(damage([layout.etcdTools])),
    }),

    "save-images": jobAction(site, {
      timeoutMs,
      job: () => saveImages(layout),
      fault: (host) => host.read(damage([layout.images])),
    }),
  };
}
