import semver from "semver";
import type { AddonRelease, Tables } from "../config/data-schema.ts";
import { imageVersion, isOlder, oldest } from "../facts/version.ts";
import type { Workload } from "../facts/workload.ts";
import type { Check } from "./check.ts";
import { finding } from "./finding.ts";
import { minorsAhead } from "./route.ts";
import type { Subject } from "./subject.ts";
import { isImage, tablesFor } from "./tables.ts";

interface Installed {
  name: string;
  version?: string;
  /** One of the workloads that run it. */
  workload: string;
  /** All that is known of the add-on, and the row for this version. */
  rows: AddonRelease[];
  row?: AddonRelease;
}

function installedIn(workloads: readonly Workload[], tables: readonly Tables[]): Installed[] {
  const entries = tables.flatMap(({ addons }) => Object.entries(addons));
  const running = workloads.filter(({ desired }) => desired > 0);
  const found = new Map<string, Installed>();
  for (const name of new Set(entries.map(([name]) => name.toLowerCase()))) {
    const group = entries.filter(([other]) => other.toLowerCase() === name);
    const images = group.flatMap(([, addon]) => addon.images);
    const rows = group.flatMap(([, addon]) => addon.releases);
    for (const { key, image } of running.filter(({ image }) => images.some((one) => isImage(image, one)))) {
      const version = imageVersion(image);
      const row = rows.find(({ versions }) => version && semver.satisfies(version, versions));
      const id = `${name} ${version}`;
      if (!found.has(id)) found.set(id, { name: group.at(-1)?.[0] ?? name, version, workload: key, rows, row });
    }
  }
  return [...found.values()];
}

const lastMinorOf = ({ testedUpTo, breaksOn = Infinity }: AddonRelease): number => testedUpTo ?? breaksOn - 1;

const title = ({ name, version }: Installed): string => `${name} ${version ?? "with no version in its tag"}`;

function upgradeAdvice({ name, version, rows }: Installed, minor: number): string {
  const later = rows
    .filter(({ testedUpTo = 0 }) => testedUpTo >= minor)
    .flatMap(({ versions }) => semver.minVersion(versions)?.version ?? [])
    .filter((first) => version && isOlder(version, first));
  if (!later.length) return `No ${name} release that upkeel knows is tested on 1.${minor}.`;
  return `Upgrade ${name}: v${oldest(later)} is the first that upkeel knows to be tested on 1.${minor} or later.`;
}

/** RKE2 and k3s upgrade these themselves, to versions that each release was tested with. */
const isBundled = ({ namespace, image, annotations }: Workload, target: string): boolean =>
  /\+(rke2|k3s)/.test(target) &&
  /(^|\/)rancher\//.test(image) &&
  (["kube-system", "calico-system", "tigera-operator"].includes(namespace) ||
    !!annotations["meta.helm.sh/release-name"]?.startsWith("rke2-"));

export const addons: Check<Subject> = {
  about: "add-ons against the target",
  finds: {
    "addon-incompatible": "An add-on is known not to work on a minor of this run. A blocker that can be accepted.",
    "addon-untested":
      "A minor of this run is later than the last that the add-on's makers test or support. A warning, since most go on working. It gives the last minor that all add-ons support.",
    "addon-version-unknown": "An add-on's image has no version in its tag, or one that no data file lists. A warning.",
    "addons-supported":
      "Every add-on that was recognised supports every minor of this run. A note, with the last minor that all support.",
  },
  async run(subject) {
    const own = subject.facts.workloads.filter((workload) => !isBundled(workload, subject.plan.to));
    const installed = installedIn(own, tablesFor(subject.config));
    const minors = installed.length ? await minorsAhead(subject) : [];
    const target = minors.at(-1);
    if (target === undefined) return [];

    const known = installed.flatMap(({ row, ...addon }) => (row ? [{ ...addon, row }] : []));
    const unknown = installed.filter(({ row }) => !row);
    const last = Math.min(...known.map(({ row }) => lastMinorOf(row)));
    const limit = `The last minor that all ${unknown.length ? "the known " : ""}add-ons support is 1.${last}.`;

    const troubles = known.flatMap((addon) => {
      const { breaksOn = Infinity, source } = addon.row;
      const fix = `${upgradeAdvice(addon, target)} ${limit} See ${source}`;
      const who = [{ name: title(addon), text: `${title(addon)} (${addon.workload})` }];
      const broken = minors.find((minor) => minor >= breaksOn);
      const untested = minors.find((minor) => minor > lastMinorOf(addon.row));
      if (broken) {
        return finding("addon-incompatible", "judgement", who, (name) => ({
          summary: `${name} does not work from Kubernetes 1.${breaksOn} on, and this run goes to 1.${target}.`,
          fix,
        }));
      }
      return finding("addon-untested", "warning", untested ? who : [], (name) => ({
        summary: `${name} is tested upstream up to Kubernetes 1.${lastMinorOf(addon.row)}, so not from the hop to 1.${untested} on.`,
        fix,
      }));
    });
    const unknowns = unknown.map((addon) => `${title(addon)} (${addon.workload})`);
    return [
      ...troubles,
      ...finding("addon-version-unknown", "warning", unknowns, (names) => ({
        summary: `upkeel does not know whether 1.${target} is supported by ${names}.`,
        fix: "Look it up in the add-on's documentation. A file under `dataFiles` can record the answer for a version.",
      })),
      ...finding("addons-supported", "note", troubles.length || unknown.length ? [] : known.map(title), (names) => ({
        summary: `1.${target} is within what is tested upstream for ${names}.`,
        fix: limit,
      })),
    ];
  },
};
