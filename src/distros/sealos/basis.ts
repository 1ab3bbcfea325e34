import { z } from "zod";
import type { Basis } from "../kubeadm/basis.ts";

/** What a run on a sealos cluster knows beyond kubeadm's basis. None of it is secret. */
const setupSchema = z.object({
  /** sealos's name for the cluster. */
  name: z.string(),
  /** The control-plane node that sealos is run on. */
  keeper: z.string(),
  /** The rootfs image in the Clusterfile before the run, its version and its mount. */
  image: z.string(),
  version: z.string(),
  mountPoint: z.string(),
  /** The embedded registry's address, and the nodes that serve it. */
  hub: z.string(),
  registries: z.array(z.string()),
});

export type Setup = z.infer<typeof setupSchema>;

export const setupOf = ({ variant }: Basis): Setup => setupSchema.parse(variant);

/** The cluster image of a version: the present one with that version in its tag, which may also name a build or an arch. */
export function imageOf({ image, version: present }: Setup, version: string): string {
  if (version === present) return image;
  const [, repository, tag = ""] = /^(.*?)(?::([^:/@]+))?(?:@.*)?$/.exec(image) ?? [];
  return `${repository}:${tag.includes(present.slice(1)) ? tag.replace(present.slice(1), version.slice(1)) : version}`;
}

/** The versions whose cluster images a run needs. */
export const versionsIn = ({ rounds }: Basis): string[] => [
  ...new Set(rounds.flatMap(({ hops, kubelets }) => [...hops, kubelets])),
];

/** Only containerd lets an image be given a second name by a tool that every such node has. */
export const canTag = (socket: string | undefined): boolean => !!socket?.includes("containerd");
