import { UpkeelError } from "../runtime/errors.ts";
import type { KubeApi } from "./api.ts";
import { send } from "./calls.ts";

export interface DeprecatedUse {
  /** `policy/v1beta1 poddisruptionbudgets` */
  name: string;
  removedIn: number;
  written: boolean;
}

const READS = ["GET", "LIST", "WATCH"];

/** The labels of each of a metric's series that is above zero. */
function seriesOf(metrics: string, metric: string): Record<string, string | undefined>[] {
  return [...metrics.matchAll(new RegExp(`^${metric}\\{(.*)\\} (\\S+)`, "gm"))]
    .filter(([, , value]) => Number(value) > 0)
    .map(([, labels = ""]) =>
      Object.fromEntries([...labels.matchAll(/(\w+)="([^"]*)"/g)].map(([, key, value]) => [key, value])),
    );
}

const nameOf = ({ group, version, resource }: Record<string, string | undefined>): string =>
  `${group ? `${group}/` : ""}${version} ${resource}`;

/** The APIs due for removal that this one server has been asked for since it started. */
export async function deprecatedUses(server: KubeApi): Promise<DeprecatedUse[]> {
  const metrics = await send(server, { method: "GET", path: "/metrics" });
  if (typeof metrics !== "string" || !/^apiserver_/m.test(metrics)) {
    throw new UpkeelError("api-refused", "The answer to GET /metrics holds no API server metrics.");
  }
  const writes = seriesOf(metrics, "apiserver_request_total").filter(({ verb = "" }) => !READS.includes(verb));
  const written = new Set(writes.map(nameOf));
  return seriesOf(metrics, "apiserver_requested_deprecated_apis").flatMap((labels) => {
    const [, minor] = /^1\.(\d+)$/.exec(labels.removed_release ?? "") ?? [];
    const name = nameOf(labels);
    return minor ? [{ name, removedIn: Number(minor), written: written.has(name) }] : [];
  });
}
