import { z } from "zod";
import type { KubeApi } from "./api.ts";
import { metadata, send } from "./calls.ts";

const workload = z.object({
  metadata,
  spec: z.object({ template: z.object({ spec: z.object({ containers: z.array(z.looseObject({})) }) }) }),
});

/** Sets the image of a workload's first container. A merge patch replaces a list whole, so the others go back as read. */
export async function setImage(api: KubeApi, path: string, image: string): Promise<void> {
  const { metadata, spec } = workload.parse(await send(api, { method: "GET", path }));
  const containers = spec.template.spec.containers.map((container, index) =>
    index ? container : { ...container, image },
  );
  const body = {
    metadata: { resourceVersion: metadata.resourceVersion },
    spec: { template: { spec: { containers } } },
  };
  await send(api, { method: "PATCH", path, body });
}
