import { parse, stringify } from "yaml";
import { z } from "zod";
import type { Query } from "../../../hosts/host.ts";
import { PATH_OF, versionField } from "../../../hosts/kubelet.ts";
import { SANDBOXED } from "../../../hosts/sandbox.ts";
import { type Script, sh } from "../../../runtime/shell.ts";
import { MANIFESTS, STATIC_PODS } from "./static-pods.ts";

export const COMPONENTS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];

export interface ManifestSource {
  /** The ClusterConfiguration in the kubeadm-config ConfigMap. */
  configuration: string;
  version: string;
  node: string;
  patches?: string;
}

const GENERATE = sh`
set -e
cat >/tmp/kubeadm.yaml
kubeadm=$1
shift
"$kubeadm" init phase control-plane all --config /tmp/kubeadm.yaml "$@" >&2
"$kubeadm" init phase etcd local --config /tmp/kubeadm.yaml "$@" >&2
for file in ${MANIFESTS}/*.yaml; do echo ---; cat "$file"; done`;

/** Shell: `generate` prints the manifests that a kubeadm would write on this node, and writes nothing. */
export function generateManifests(kubeadm: Script, { configuration, version, node, patches }: ManifestSource): Script {
  const cluster = z.looseObject({ apiVersion: z.string() }).parse(parse(configuration));
  const init = { apiVersion: cluster.apiVersion, kind: "InitConfiguration", nodeRegistration: { name: node } };
  const documents = `${stringify({ ...cluster, kubernetesVersion: version })}---\n${stringify(init)}`;
  return sh`${STATIC_PODS}${SANDBOXED}
generate() {
  local endpoint=$(api_endpoint) patches=()
  if [[ -d ${patches ?? ""} ]]; then patches=(--patches ${patches ?? ""}); fi
  printf '%slocalAPIEndpoint: { advertiseAddress: "%s", bindPort: %s }\n' ${documents} "$(echo "\${endpoint%:*}" | tr -d '[]')" "\${endpoint##*:}" |
    sandboxed 20 bash -c ${GENERATE.text} generate "${kubeadm}" "\${patches[@]}"
}`;
}

/** The manifests that a node has, and those that its own kubeadm would write for the version that it is on. */
export const manifestsBesideKubeadms = (
  source: ManifestSource,
): Query<{ kubeadm?: string; present: string; generated: string }> => ({
  kind: "manifests",
  params: { version: source.version },
  script: sh`${PATH_OF}${generateManifests(sh`$(path_of kubeadm)`, source)}
field kubeadm "$("$(path_of kubeadm)" version -o short)"
field present "$(for name in ${COMPONENTS}; do echo ---; cat ${MANIFESTS}/$name.yaml 2>/dev/null; done)"
generated=$(generate) || exit 1
field generated "$generated"`,
  schema: z.object({ kubeadm: versionField, present: z.string(), generated: z.string() }),
});
