import type { Handlers, StepContext } from "../../../engine/handler.ts";
import type { Host } from "../../../hosts/host.ts";
import { damage } from "../../../hosts/sealed.ts";
import { MINUTE } from "../../../runtime/clock.ts";
import { NotYet } from "../../../runtime/wait.ts";
import { copySnapshot } from "../../../steps/copy-snapshot.ts";
import { jobAction } from "../../../steps/job.ts";
import { filesFor, imagesFor } from "../artifacts.ts";
import type { PlannedNode } from "../basis.ts";
import { backUp } from "../node/backup.ts";
import { stagePackages } from "../node/packages.ts";
import { imagesOf, swap } from "../node/program.ts";
import { serverHealth, service } from "../node/service.ts";
import { SNAPSHOT_FILES, snapshot } from "../node/snapshot.ts";
import { absentImage, loadArchives, stageImages, stageRelease } from "../node/staging.ts";
import { readyToRestart } from "./gates.ts";
import { type Kit, roundOf, textOf, versionOf } from "./kit.ts";

const timeoutMs = 30 * MINUTE;

export async function wrongProgram(host: Host, node: PlannedNode, version: string): Promise<string | undefined> {
  const { installed } = await host.read(service(node));
  return installed === version ? undefined : `${node.binary} is ${installed ?? "not a program that runs"}`;
}

export function upgradeHandlers(kit: Kit): Handlers {
  const { site, basis, layout, mirror, node } = kit;
  const imagesIn = (context: StepContext): string[] => imagesFor(basis, node(context), versionOf(context));
  const filesIn = (context: StepContext) =>
    filesFor(basis, node(context), versionOf(context)).map((file) => ({
      ...file,
      ...mirror.locate(`${versionOf(context)}/${file.name}`),
    }));

  return {
    "stage-binaries": jobAction(site, {
      timeoutMs,
      async prepare(host, context) {
        for (const one of filesIn(context))
          if ("file" in one) await host.upload(one.file, `${layout.staged(versionOf(context))}/${one.name}`);
      },
      job: (_, context) => stageRelease(layout, node(context), versionOf(context), filesIn(context)),
      fault: (host, context) => host.read(damage([layout.staged(versionOf(context))])),
    }),

    "stage-images": jobAction(site, {
      timeoutMs,
      job: (_, context) => stageImages(layout, node(context), versionOf(context), imagesIn(context)),
      async fault(host, context) {
        const absent = await host.read(absentImage(node(context), imagesIn(context)));
        return absent ? `it lacks the image ${absent}` : host.read(damage([imagesOf(layout, versionOf(context))]));
      },
    }),

    "stage-archives": jobAction(site, {
      timeoutMs,
      job: (_, context) => loadArchives(layout, node(context), versionOf(context)),
      fault: (host, context) => host.read(damage([imagesOf(layout, versionOf(context))])),
    }),

    "stage-packages": jobAction(site, {
      timeoutMs,
      job: (_, context) => stagePackages(layout.packages(versionOf(context)), versionOf(context)),
      fault: (host, context) => host.read(damage([layout.packages(versionOf(context))])),
    }),

    "back-up": jobAction(site, {
      timeoutMs,
      job(_, context) {
        const kept = node(context).controlPlane && !roundOf(context) ? JSON.stringify(basis) : undefined;
        return backUp(layout, node(context), roundOf(context), versionOf(context), kept);
      },
      fault: (host, context) => host.read(damage([layout.backup(roundOf(context))])),
    }),

    snapshot: jobAction(site, {
      timeoutMs,
      async ready(host, context) {
        const { member, readyz } = await host.read(serverHealth(node(context)));
        const answers = node(context).etcd ? member.healthy : readyz === "ok";
        return answers ? undefined : new NotYet("its datastore does not answer");
      },
      job: (_, context) => snapshot(layout, node(context), textOf(context, "name")),
      fault: (host, context) => host.read(damage([layout.snapshot(textOf(context, "name"))])),
    }),

    "copy-snapshot": copySnapshot(site, SNAPSHOT_FILES),

    swap: jobAction(site, {
      timeoutMs,
      ready: (_, context) => readyToRestart(kit, context),
      job: (_, context) => swap(layout, node(context), versionOf(context)),
      fault: (host, context) => wrongProgram(host, node(context), versionOf(context)),
    }),
  };
}
