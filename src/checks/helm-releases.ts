import { type HelmStore, listHelmReleases } from "../kube/helm.ts";
import { messageOf } from "../runtime/errors.ts";
import { listed } from "../runtime/words.ts";
import { type Check, notChecked } from "./check.ts";
import { type Finding, finding } from "./finding.ts";
import { minorsAhead } from "./route.ts";
import type { Subject } from "./subject.ts";
import { tablesFor } from "./tables.ts";

const ABOUT = "Helm releases for removed APIs";
const STORES: HelmStore[] = ["secrets", "configmaps"];

export const helmReleases: Check<Subject> = {
  about: ABOUT,
  finds: {
    "helm-removed-api":
      "The deployed revision of a Helm release, in a Secret or ConfigMap, holds an object whose API a minor of this run removes. Its pods go on, but Helm could no longer upgrade it. A blocker that can be accepted.",
  },
  async run(subject) {
    const minors = await minorsAhead(subject);
    const removed = tablesFor(subject.config)
      .flatMap(({ removedApis }) => removedApis)
      .filter(({ removedIn }) => minors.includes(removedIn));
    if (!removed.length) return [];

    const apiVersions = removed.map(({ apiVersion }) => apiVersion);
    const unlisted: Finding[] = [];
    const lists = STORES.map((store) =>
      listHelmReleases(subject.api, store, apiVersions).catch((error) => {
        unlisted.push(notChecked(`${ABOUT} in ${store}`, messageOf(error)));
        return [];
      }),
    );
    const releases = (await Promise.all(lists)).flat().toSorted((a, b) => a.name.localeCompare(b.name, "en"));
    const stranded = releases.flatMap(({ name, objects }) => {
      const gone = objects.flatMap(({ apiVersion, kind, name }) => {
        const row = removed.find((one) => one.apiVersion === apiVersion && one.kinds.includes(kind));
        return row ? [`${apiVersion} ${kind} ${name}, gone in 1.${row.removedIn}`] : [];
      });
      return gone.length ? [{ name, text: `${name} (${listed(gone, 2)})` }] : [];
    });
    const unreadable = releases.flatMap(({ name, unreadable }) => (unreadable ? [`${name} is ${unreadable}`] : []));
    return [
      ...finding("helm-removed-api", "judgement", stranded, (names) => ({
        summary: `On ${subject.plan.to}, \`helm upgrade\` will fail for ${names}: Helm cannot read a stored release with an API that is gone.`,
        fix: "First upgrade the release to a chart that does without that API, or rewrite it with `helm mapkubeapis`.",
      })),
      ...unlisted,
      ...(unreadable.length ? [notChecked(ABOUT, `${listed(unreadable)}.`)] : []),
    ];
  },
};
