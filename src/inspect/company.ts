import { type Company, companyIn } from "../facts/company.ts";
import type { KubeApi } from "../kube/api.ts";
import { survey } from "../kube/survey.ts";
import { listVolumeReach } from "../kube/volumes.ts";
import { type Clock, SECOND } from "../runtime/clock.ts";

/** A survey is used for this long, and 10 ms more for each pod. The API enforces budgets whatever it says. */
const KEPT_MS = 2 * SECOND;
const KEPT_PER_POD_MS = 10;

/** Chooses the nodes that go out together, from a recent survey of the cluster. */
export function companyChooser(api: KubeApi, clock: Clock): () => Promise<Company> {
  let known: { company: Company; until: number } | undefined;
  return async () => {
    if (!known || clock.now() > known.until) {
      const facts = await survey(api);
      const reach = facts.pods.some(({ claims }) => claims.length) ? await listVolumeReach(api) : new Map();
      known = { company: companyIn(facts, reach), until: clock.now() + KEPT_MS + facts.pods.length * KEPT_PER_POD_MS };
    }
    return known.company;
  };
}
