import { isDeepStrictEqual } from "node:util";
import { parse } from "yaml";
import { z } from "zod";

const mapping = z.record(z.string(), z.unknown());
type Mapping = z.infer<typeof mapping>;

/** How kubeadm writes a field that is not set. Which fields it writes depends on its release. */
const UNSET: unknown[] = ["", "0s", null];

function differences(own: Mapping, shared: Mapping): Mapping {
  const entries = Object.entries(own).flatMap(([key, value]): [string, unknown][] => {
    const inner = mapping.safeParse(value).data;
    if (!inner) return isDeepStrictEqual(value, shared[key]) || UNSET.includes(value) ? [] : [[key, value]];
    const changed = differences(inner, mapping.safeParse(shared[key]).data ?? {});
    return Object.keys(changed).length ? [[key, changed]] : [];
  });
  return Object.fromEntries(entries);
}

const read = (yaml: string): Mapping => mapping.safeParse(parse(yaml, { uniqueKeys: false })).data ?? {};

/**
 * What a node's kubelet config says that the cluster's does not. kubeadm overwrites the one with the other, so these go
 * to it as a patch.
 */
export const ownSettings = (nodeConfig: string, clusterConfig: string): Mapping =>
  differences(read(nodeConfig), read(clusterConfig));

function merged(base: Mapping, patch: Mapping): Mapping {
  const entries = Object.entries(patch).map(([key, value]) => {
    const inner = mapping.safeParse(value).data;
    return [key, inner ? merged(mapping.safeParse(base[key]).data ?? {}, inner) : value];
  });
  return { ...base, ...Object.fromEntries(entries) };
}

/** The config that the node's kubelet will have after the upgrade. */
export const configToCome = (nodeConfig: string, clusterConfig: string): Mapping =>
  merged(read(clusterConfig), ownSettings(nodeConfig, clusterConfig));
