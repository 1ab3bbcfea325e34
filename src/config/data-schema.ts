import validRange from "semver/ranges/valid.js";
import type { z } from "zod";
import { list, named, section, value } from "./shapes.ts";
import { distribution, matching, oneOf } from "./values.ts";

const MAX_ROWS = 1000;

const text = (wanted: string) => value(wanted, (typed) => typed || undefined);
const source = text("the place where this is stated, such as a URL");

const minor = value("a Kubernetes minor such as 1.30", (typed) => {
  const [, digits] = /^v?1\.(\d{1,3})(?:\.x)?$/.exec(typed) ?? [];
  return digits ? Number(digits) : undefined;
});

const release = value("a Kubernetes release such as 1.30.9", (typed) =>
  /^v?1(\.(0|[1-9]\d{0,2})){2}(-rc[1-9]?\d)?(\+(rke2r|k3s)\d{1,3})?$/.test(typed)
    ? typed.replace(/^v?/, "v")
    : undefined,
);

const range = value('a version or a range, such as 1.16 or ">=1.16.2 <1.17"', (typed) =>
  typed && validRange(typed) ? typed : undefined,
);

const image = matching(/^[a-z\d][\w./-]*$/, "the end of an image's name, with no tag, such as calico/node");

const addonRelease = section({
  versions: range,
  testedUpTo: minor.optional(),
  breaksOn: minor.optional(),
  source,
}).superRefine(({ testedUpTo, breaksOn }, context) => {
  if (context.issues.length > 0) return;
  if (testedUpTo === undefined && breaksOn === undefined) context.addIssue("This needs testedUpTo, breaksOn or both.");
  if (testedUpTo !== undefined && breaksOn !== undefined && breaksOn <= testedUpTo) {
    context.addIssue({ code: "custom", path: ["breaksOn"], message: "This must be later than testedUpTo." });
  }
});

const addon = section({
  images: list(image, "a list of images", 50).refine((images) => images.length > 0, "This needs at least one image."),
  releases: list(addonRelease, "a list of releases", MAX_ROWS),
});

const badRelease = section({
  distribution: list(distribution, "a list of distributions, or any", 20),
  versions: list(release, "a list of Kubernetes releases", 100),
  problem: text("a sentence that says what goes wrong"),
  fixedIn: release.optional(),
  severity: oneOf(["blocker", "warning"]).default("blocker"),
  when: section({
    from: range.optional(),
    arch: matching(/^[a-z\d]+$/, "an architecture such as arm64").optional(),
    image: image.optional(),
    workload: oneOf(["deployment", "statefulset", "daemonset"]).optional(),
    chartEnables: matching(
      /^[a-z\d-]+ [\w.-]+$/,
      "a HelmChart and one of its values, such as rke2-ingress-nginx defaultBackend.enabled",
    ).optional(),
  }),
  source,
}).superRefine(({ versions, fixedIn }, context) => {
  if (context.issues.length > 0 || !fixedIn) return;
  // `z` sorts after `rc`, so that a release comes after its candidates.
  const sortable = (version: string): string =>
    version.replace(/^(v[\d.]+)(-rc\d+)?(.*)/, (_, core, rc, build) => `${core}${build}${rc ?? "-z"}`);
  if (versions.some((version) => sortable(version).localeCompare(sortable(fixedIn), "en", { numeric: true }) >= 0)) {
    context.addIssue({ code: "custom", path: ["fixedIn"], message: "This must be later than all of versions." });
  }
});

const removedApi = section({
  apiVersion: matching(/^([a-z\d.-]+\/)?v\d\w*$/, "an apiVersion such as policy/v1beta1"),
  kinds: list(matching(/^[A-Z]\w*$/, "a kind such as CronJob"), "a list of kinds", 50),
  removedIn: minor,
  source,
});

/** A data file, whether upkeel's own or an operator's. */
export const dataSchema = section({
  addons: named(text("an add-on's name"), addon, "a section for each add-on, under its name").default({}),
  badReleases: list(badRelease, "a list of releases", MAX_ROWS).default([]),
  removedApis: list(removedApi, "a list of APIs", MAX_ROWS).default([]),
});

export type Tables = z.output<typeof dataSchema>;
export type AddonRelease = z.output<typeof addonRelease>;
export type BadRelease = z.output<typeof badRelease>;
