import { z } from "zod";
import type { Query } from "../../../hosts/host.ts";
import { versionField } from "../../../hosts/kubelet.ts";
import { BACKUP_FIELDS, backupFields } from "../../../hosts/last-run.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { sh } from "../../../runtime/shell.ts";
import type { PlannedNode } from "../basis.ts";
import { checkTrust } from "./backup.ts";
import { unitReader } from "./settings.ts";

const remainsSchema = z.object({
  ...backupFields,
  installed: versionField,
  active: z.stringbool(),
  /** Whether RKE2's static pods for etcd and the API server are still the backup's. Never so on k3s, which has none. */
  podsKept: z.stringbool(),
  trustChanged: z.stringbool(),
  /** A member that joins again takes a new name. */
  memberChanged: z.stringbool(),
  /** The host of the `server` that its config says to join, or empty. */
  joinsAt: z.string(),
});

export type Remains = z.infer<typeof remainsSchema>;

/** What a run left on a node, from which its rollbacks are planned. It needs no API. */
export const remains = (layout: Layout, node: PlannedNode): Query<Remains> => {
  const pods = [...(node.etcd ? ["etcd"] : []), ...(node.apiServer ? ["kube-apiserver"] : [])];
  return {
    kind: "remains",
    params: { root: layout.root, unit: node.unit },
    script: sh`${unitReader(node.flavour)}
${BACKUP_FIELDS(layout)}
unit=${node.unit}
load_environment
kept() { cmp -s ${node.dataDir}/"$1" ${layout.backup(0)}/files${node.dataDir}/"$1"; }
name=server/db/etcd/name
field installed "$(${node.binary} --version 2>/dev/null)"
field active "$(systemctl is-active -q "$unit" && echo true || echo false)"
field podsKept "$(for pod in ${pods}; do kept agent/pod-manifests/$pod.yaml || { echo false; exit; }; done; echo true)"
field trustChanged "$(${checkTrust(layout)} &>/dev/null && echo false || echo true)"
field memberChanged "$([[ -e ${node.dataDir}/$name && -e ${layout.backup(0)}/files${node.dataDir}/$name ]] && ! kept $name && echo true || echo false)"
field joinsAt "$(setting server)"`,
    schema: remainsSchema,
  };
};
