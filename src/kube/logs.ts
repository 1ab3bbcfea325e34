import { z } from "zod";
import type { Pod } from "../facts/pod.ts";
import type { KubeApi } from "./api.ts";
import { find, send } from "./calls.ts";

const containers = z.array(z.object({ name: z.string(), restartCount: z.number() })).default([]);
const statuses = z.object({ status: z.object({ containerStatuses: containers, initContainerStatuses: containers }) });

/** The last lines of the container that has restarted most, from before its last crash. */
export async function crashLog(api: KubeApi, { namespace, name }: Pod): Promise<string | undefined> {
  const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
  const { containerStatuses = [], initContainerStatuses = [] } = (await find(api, path, statuses))?.status ?? {};
  const [worst] = [...containerStatuses, ...initContainerStatuses].toSorted((a, b) => b.restartCount - a.restartCount);
  if (!worst) return undefined;
  const query = { container: worst.name, previous: "true", tailLines: "20", limitBytes: "16384" };
  return z.string().parse(await send(api, { method: "GET", path: `${path}/log`, query }));
}
