import { z } from "zod";
import { type Script, sh } from "../runtime/shell.ts";
import type { Query } from "./host.ts";

/**
 * Shell: `has_image NAME` and `pull_image NAME`, on the runtime's own socket, as kubeadm will ask it. Nodes set up from
 * 1.32 may lack crictl; `pull_image` then fails, and its caller has kubeadm pull.
 */
export const imageTools = (socket: string | undefined): Script => sh`
cri() { crictl ${socket ? ["-r", socket, "-i", socket] : []} "$@"; }
has_image() {
  if command -v crictl >/dev/null; then cri inspecti "$1" &>/dev/null; else ctr -n k8s.io images ls -q | grep -xF "$1" >/dev/null; fi
}
pull_image() { command -v crictl >/dev/null && cri pull "$1"; }`;

/** What is wrong with the images that a file on the node lists. */
export const missingImage = (list: string, socket: string | undefined): Query<string | undefined> => ({
  kind: "missing-image",
  params: { list },
  script: sh`${imageTools(socket)}
[[ -s ${list} ]] || { field missing "its images have not been listed"; exit 0; }
while read -r image; do has_image "$image" </dev/null || { field missing "it lacks the image $image"; break; }; done <${list}`,
  schema: z.object({ missing: z.string().optional() }).transform(({ missing }) => missing),
});
