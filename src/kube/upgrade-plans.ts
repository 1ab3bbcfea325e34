import { z } from "zod";
import type { KubeApi } from "./api.ts";
import { find, list, metadata } from "./calls.ts";

const GROUP = "/apis/upgrade.cattle.io/v1";

const words = z.array(z.string()).nullish();

const plan = z
  .object({
    metadata,
    spec: z
      .object({
        concurrency: z.number().default(0),
        upgrade: z.object({ image: z.string().default(""), command: words, args: words }).nullish(),
      })
      .prefault({}),
  })
  .transform(({ metadata: { namespace, name, labels }, spec: { concurrency, upgrade } }) => ({
    name: `${namespace}/${name}`,
    /** With no concurrency, a Plan selects no node. */
    active: concurrency > 0,
    byRancher: labels["rancher-managed"] === "true",
    image: upgrade?.image ?? "",
    command: [...(upgrade?.command ?? []), ...(upgrade?.args ?? [])].join(" "),
  }));

export type UpgradePlan = z.infer<typeof plan>;

/** The Plans of system-upgrade-controller, or none where it is not installed. */
export async function listUpgradePlans(api: KubeApi): Promise<UpgradePlan[]> {
  return (await find(api, GROUP, z.object({}))) ? list(api, `${GROUP}/plans`, plan) : [];
}
