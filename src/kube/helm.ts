import { gunzipSync } from "node:zlib";
import { parseDocument } from "yaml";
import { z } from "zod";
import type { KubeApi } from "./api.ts";
import { list, metadata } from "./calls.ts";

/** A stored release is up to 1 MiB, so the usual page could be hundreds. */
const PAGE = "20";
const MAX_INFLATED_MIB = 32;
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);

export type HelmStore = "secrets" | "configmaps";

export interface HelmObject {
  apiVersion: string;
  kind: string;
  name: string;
}

export interface HelmRelease {
  /** `namespace/name` */
  name: string;
  revision: number;
  objects: HelmObject[];
  /** Why its objects are not known. Like all else here, it repeats none of the release's values. */
  unreadable?: string;
}

const stored = z.object({ metadata, data: z.object({ release: z.string().default("") }).prefault({}) });
const content = z.object({ manifest: z.string().default("") });
const object = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.object({ name: z.string().max(253) }).catch({ name: "(unnamed)" }),
  items: z.array(z.unknown()).catch([]),
});

/** Helm gzips and base64-encodes a release, and the API encodes a Secret's data once more. */
function manifestOf(encoded: string, store: HelmStore): string {
  const once = Buffer.from(encoded, "base64");
  const bytes = store === "secrets" ? Buffer.from(once.toString(), "base64") : once;
  const zipped = bytes.subarray(0, 2).equals(GZIP_MAGIC);
  const json = zipped ? gunzipSync(bytes, { maxOutputLength: MAX_INFLATED_MIB * 2 ** 20 }) : bytes;
  return content.parse(JSON.parse(json.toString())).manifest;
}

function flatten(data: unknown): HelmObject[] {
  const found = object.safeParse(data).data;
  if (!found) return [];
  const { apiVersion, kind, metadata, items } = found;
  return kind.endsWith("List") ? items.flatMap(flatten) : [{ apiVersion, kind, name: metadata.name }];
}

/** Charts carry megabytes of CRDs, and parsing YAML is slow, so only documents that may be wanted are parsed. */
function objectsIn(manifest: string, apiVersions: readonly string[]): HelmObject[] {
  const mayBeWanted = (text: string): boolean =>
    [...text.matchAll(/apiVersion["']? *:\s*["']?([\w./-]+)/g)].some(([, found = ""]) => apiVersions.includes(found));
  return manifest
    .split(/^---/m)
    .filter(mayBeWanted)
    .flatMap((text) =>
      flatten(parseDocument(text, { schema: "failsafe", uniqueKeys: false, logLevel: "silent" }).toJS()),
    )
    .filter(({ apiVersion }) => apiVersions.includes(apiVersion));
}

/** The deployed revision of each release, with those of its objects that have one of these API versions. */
export async function listHelmReleases(
  api: KubeApi,
  store: HelmStore,
  apiVersions: readonly string[],
): Promise<HelmRelease[]> {
  const release = stored.transform(({ metadata: { namespace, name, labels }, data }): HelmRelease => {
    const identity = { name: `${namespace}/${labels.name ?? name}`, revision: Number(labels.version) || 0 };
    try {
      return { ...identity, objects: objectsIn(manifestOf(data.release, store), apiVersions) };
    } catch (error) {
      // A parser's own message quotes its input.
      const unreadable = error instanceof RangeError ? `over ${MAX_INFLATED_MIB} MiB unpacked` : "not in Helm's format";
      return { ...identity, objects: [], unreadable };
    }
  });
  const inSmallPages: KubeApi = { request: (call) => api.request({ ...call, query: { ...call.query, limit: PAGE } }) };
  const all = await list(inSmallPages, `/api/v1/${store}`, release, { labelSelector: "owner=helm,status=deployed" });
  // An interrupted upgrade can leave two revisions marked deployed. Helm goes by the later one.
  return [...new Map(all.toSorted((a, b) => a.revision - b.revision).map((one) => [one.name, one])).values()];
}
