import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { asReported } from "../../../facts/version.ts";
import { namesOf } from "../../rollout/subject.ts";
import { hopsOf, stagedOf } from "../basis.ts";
import { IMAGE_KEYS } from "../node/settings.ts";
import type { Reached, Subject } from "./subject.ts";

export const installation: Check<Subject> = {
  about: "how the nodes were installed",
  finds: {
    "version-owned-elsewhere": "Rancher provisioned a node, and keeps its own record of the version.",
    "installed-not-running": "The program on a node's disk is not the release that the node runs.",
    "program-read-only": "The directory of a node's program cannot be written to.",
    "image-pinned": "A setting such as `kube-apiserver-image` keeps a component on one image, whatever the release.",
  },
  run({ facts, staged, reached }) {
    const running = new Map(facts.nodes.map(({ name, version }) => [name, version]));
    // Once the run has begun, its own swaps make that difference.
    const ahead = reached.filter(
      ({ node, machine }) => !staged && asReported(machine.installed ?? "") !== running.get(node.name),
    );
    const pinned = reached.flatMap(({ node, machine }) =>
      IMAGE_KEYS.filter((key) => machine.settings.has(key)).map((key) => `${node.name} (${key})`),
    );
    return [
      ...finding(
        "version-owned-elsewhere",
        "blocker",
        namesOf(reached.filter(({ machine }) => machine.byRancher)),
        (names) => ({
          summary: `Rancher provisioned ${names}. Its agent keeps the version that Rancher has on record, and would put that back.`,
          fix: "Set the version in Rancher.",
        }),
      ),
      ...finding(
        "installed-not-running",
        "blocker",
        ahead.map(
          ({ node, machine }) =>
            `${node.name} (runs ${running.get(node.name)}, ${machine.binary} is ${machine.installed ?? "not a release"})`,
        ),
        (names) => ({
          summary: `Another release was installed and not started on ${names}, so a backup would not hold what runs.`,
          fix: "Install the release that the node runs again, or restart its service to finish that upgrade.",
        }),
      ),
      ...finding(
        "program-read-only",
        "blocker",
        reached.filter(({ machine }) => !machine.writable).map(({ node }) => `${node.name} (${node.binary})`),
        (names) => ({
          summary: `The program cannot be replaced on ${names}: its directory is read-only.`,
          fix: "Upgrade an immutable system with its own tool.",
        }),
      ),
      ...finding("image-pinned", "blocker", pinned, (names) => ({
        summary: `The config names an image in full on ${names}, so that component would stay on its version.`,
        fix: "Take the setting out. For a private registry, use `system-default-registry`.",
      })),
    ];
  },
};

const MB = 1024;

/** Generous sizes of one release: its program, and its images once unpacked. */
const RELEASE_KB = { rke2: { program: 450 * MB, images: 1200 * MB }, k3s: { program: 100 * MB, images: 300 * MB } };

export const space: Check<Subject> = {
  about: "disk space",
  finds: {
    "disk-full":
      "A node has too little room for the staged files, images and backups, or they would bring it near the kubelet's eviction threshold (a warning).",
  },
  run({ basis, staged, reached }) {
    const { program, images } = RELEASE_KB[basis.flavour];
    const toCome = ({ node }: Reached): number => (staged ? 0 : stagedOf(basis, node).length);
    // Each release that is staged, the backup, and a snapshot for each hop.
    const ownKb = (one: Reached): number =>
      (toCome(one) + 1) * (program + one.machine.archivesKb) + one.machine.storeKb * (1 + hopsOf(basis).length);
    const dataKb = (one: Reached): number => toCome(one) * images + 2 * one.machine.archivesKb;
    // The two are nearly always on one file system.
    const leftKb = (one: Reached): number => {
      const { freeKb, dataFreeKb } = one.machine;
      const shared = Math.abs(freeKb - dataFreeKb) < 10 * MB;
      return Math.min(freeKb - ownKb(one), dataFreeKb - dataKb(one) - (shared ? ownKb(one) : 0));
    };
    const full = reached.filter((one) => leftKb(one) < 0);
    const tight = reached.filter((one) => leftKb(one) >= 0 && leftKb(one) < 0.15 * one.machine.dataSizeKb);
    const fix =
      "Free some space. Old snapshots are in server/db/snapshots, and old releases in data, under the data directory.";
    return [
      ...finding(
        "disk-full",
        "blocker",
        full.map((one) => `${one.node.name} (${Math.ceil(-leftKb(one) / MB)} MB short)`),
        (names) => ({ summary: `There is too little room for the releases, images and backups on ${names}.`, fix }),
      ),
      ...finding("disk-full", "warning", namesOf(tight), (names) => ({
        summary: `The run leaves under 15% of the disk free on ${names}, where by default the kubelet removes images.`,
        fix,
      })),
    ];
  },
};
