import type { Check } from "../../../checks/check.ts";
import { type Finding, finding } from "../../../checks/finding.ts";
import { isOlder } from "../../../facts/version.ts";
import { hasCode } from "../../../runtime/errors.ts";
import { describeChange, raiseGroup, raiseTopology, syncedBy } from "../changes.ts";
import { describePath, leavesIn, shown } from "../edits.ts";
import { nameOf } from "../groups.ts";
import { mentions, type Retargeting } from "../images.ts";
import { groupsOf } from "../management.ts";
import { retargetTemplate, retargetTopology } from "../templates.ts";
import type { CapiSubject } from "./subject.ts";

/** For each object that names images, and each version that it has yet to be set to. */
async function retargetings({ managed, management, basis, capi }: CapiSubject) {
  const { cluster } = managed;
  const ahead = (version: string): string[] => basis.route.filter((one) => isOlder(version, one));
  const ofTopology = ahead(cluster.topology?.version ?? basis.to).map(async (to) => ({
    ...(await retargetTopology(management, managed, to, capi.images)),
    ...{ owner: nameOf(cluster), to },
  }));
  const ofGroups = groupsOf(managed)
    .filter((group) => !group.managed)
    .flatMap((group) =>
      ahead(group.version).map(async (to) => ({
        ...(await retargetTemplate(management, group, to, capi.images)),
        ...{ owner: nameOf(group), to },
      })),
    );
  return Promise.all([...ofTopology, ...ofGroups]);
}

type Found = Retargeting & { owner: string; to: string };

const distinct = (lines: string[]): string[] => [...new Set(lines)];

function judgeImages(found: Found[], fromImage: boolean): Finding[] {
  const swaps = found.flatMap(({ edits }) => edits.flatMap(({ from, to }) => (from === to ? [] : shown(to))));
  const unknown = found.flatMap(({ unknown, to }) => unknown.map((image) => `${shown(image)} on ${to}`));
  const kept = found.flatMap(({ owner, opaque }) => (fromImage ? opaque : []).map((one) => `${owner} (${shown(one)})`));
  return [
    ...finding("image-unknown", "blocker", distinct(unknown), (all) => ({
      summary: `Images are per version here, and nothing says what takes the place of ${all}.`,
      fix: "List the present image and each version's under `capi.images`.",
    })),
    ...finding("image-not-per-version", "judgement", distinct(kept), (all) => ({
      summary: `The image of ${all} would stay as it is. If Kubernetes is part of it, new machines would come up on the old version.`,
      fix: "List the present image and each version's under `capi.images`. Accept this if machines install Kubernetes as they boot, or if the ClusterClass picks the image by version.",
    })),
    ...finding("new-images", "note", distinct(swaps), (all) => ({
      summary: `New machines will be made from ${all}.`,
      fix: "Check that your infrastructure has that. upkeel cannot.",
    })),
  ];
}

export const images: Check<CapiSubject> = {
  about: "the machines' images",
  finds: {
    "new-images": "A template or a topology's variable names an image by version, and gets the new version's.",
    "image-unknown": "An image is per version, and `capi.images` has none for a version of the route.",
    "image-not-per-version": "Kubernetes may be part of an image whose version cannot be told. It can be accepted.",
    "template-missing": "A machine template that is in use has been deleted.",
    "version-in-bootstrap":
      "The control plane's bootstrap settings, a template or a variable name the old version, and not as an image. It can be accepted.",
  },
  async run(subject) {
    const { controlPlane } = subject.managed;
    const { bootsWith, version, managed, versionFromImage } = controlPlane;
    let found: Found[];
    try {
      found = await retargetings(subject);
    } catch (error) {
      if (!hasCode(error, "capi-no-template")) throw error;
      const { fix = "" } = error.details;
      return finding("template-missing", "blocker", [error.message], (summary) => ({ summary, fix }));
    }
    const settings = !managed && isOlder(version, subject.basis.to) ? leavesIn(bootsWith) : [];
    const pinned = [
      ...settings.flatMap(([path, text]) =>
        mentions(String(text), version) ? `${nameOf(controlPlane)} (${describePath(path)})` : [],
      ),
      ...found.flatMap(({ owner, others }) => others.map((path) => `${owner} (${describePath(path)})`)),
    ];
    return [
      ...judgeImages(found, versionFromImage),
      ...finding("version-in-bootstrap", "judgement", distinct(pinned), (places) => ({
        summary: `The old version is also named for ${places}, and upkeel does not change that. New machines may install it.`,
        fix: "Have it follow the machine's version, here and in the workers' bootstrap templates, or accept this if it does no harm.",
      })),
    ];
  },
};

export const gitOps: Check<CapiSubject> = {
  about: "for objects that are synced from Git",
  finds: { "changed-through-git": "Argo CD or Flux owns an object. The run posts each diff, and waits for its sync." },
  async run({ managed, management, basis, capi }) {
    const synced = groupsOf(managed).filter((group) => syncedBy(group, capi));
    const firstChange = async (version: string) => [
      ...(await raiseTopology(management, managed, version, capi)),
      ...(await Promise.all(synced.map((group) => raiseGroup(management, group, version, capi)))).flat(),
    ];
    const changes = (await Promise.all(basis.route.map(firstChange))).flat().filter((change) => change.syncedBy);
    const [first] = changes;
    const owned = [...new Set(changes.map(({ object }) => nameOf(object)))];
    return finding("changed-through-git", "warning", owned, (names) => ({
      summary: `${first?.syncedBy} owns ${names}, so upkeel posts each change in the thread and waits for its sync. The first: ${first && describeChange(first)}`,
      fix: "Stand by to commit each one when it is posted, and no sooner: a sync starts its rollout at once, in or out of the window.",
    }));
  },
};
