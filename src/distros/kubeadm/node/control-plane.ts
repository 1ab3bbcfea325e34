import { z } from "zod";
import type { Query } from "../../../hosts/host.ts";
import { versionField } from "../../../hosts/kubelet.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { sh } from "../../../runtime/shell.ts";
import { etcdTools, MEMBERS_FIELD, membersField } from "./etcd.ts";
import { COMPONENTS } from "./generate.ts";

const schema = z.object({
  /** `<component>=<pid>` for each static pod that has a manifest, with no pid if it does not run. */
  processes: z.string().transform((text) => text.split("\n")),
  /** `ok`, or what the API server says is not. */
  readyz: z.string(),
  serving: versionField,
  members: membersField,
  own: z.string(),
});

/** A control-plane node as it is this instant. Its mirror pods' statuses can be minutes old, or a snapshot's. */
export const controlPlaneHealth = (layout: Layout, node: string): Query<z.infer<typeof schema>> => ({
  kind: "control-plane-health",
  params: {},
  script: sh`${etcdTools(layout)}
# The node asks itself, at an address that the certificate need not name.
ask() {
  curl -sS -g -m 3 --noproxy '*' --insecure --cert "$(flag kube-apiserver kubelet-client-certificate)" \
    --key "$(flag kube-apiserver kubelet-client-key)" "https://$(api_endpoint)$1" 2>&1
}
field processes "$(for name in ${COMPONENTS}; do
  if [[ -n $(image_of $name) ]]; then echo "$name=$(static_pid $name ${node})"; fi
done)"
field readyz "$(ask /readyz | grep -v '^\[+\]' | head -n 3 | paste -sd ' ')"
field serving "$(ask /version | grep gitVersion)"
field own "$(flag etcd advertise-client-urls)"
${MEMBERS_FIELD}`,
  schema,
});
