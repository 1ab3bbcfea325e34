import { posix } from "node:path";
import { minorOf } from "../../../facts/version.ts";
import { imageTools } from "../../../hosts/images.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { type Script, sh } from "../../../runtime/shell.ts";
import type { Basis, PlannedNode } from "../../kubeadm/basis.ts";
import { COMPONENTS } from "../../kubeadm/node/generate.ts";
import { STATIC_PODS } from "../../kubeadm/node/static-pods.ts";
import { imageList, JOBS, type Jobs, listImages } from "../../kubeadm/node/upgrade.ts";
import { canTag, setupOf } from "../basis.ts";
import { SHIM_TO_V1 } from "./installation.ts";

const PATIENCE_SECONDS = 120;

/**
 * Shell: `name_image NAME` has containerd hold an image of the embedded registry under the name that kubeadm asks for.
 * Since 1.28 kubeadm goes past the shim that redirects such names, and hangs on a registry that it cannot reach:
 * https://github.com/labring/sealos/pull/6929. The pull goes through the shim, which has the registry's login.
 */
const nameImage = (hub: string, { criSocket }: PlannedNode): Script => sh`${imageTools(criSocket)}
await_registry() {
  local deadline=$((SECONDS + ${PATIENCE_SECONDS}))
  until timeout 2 bash -c '</dev/tcp/$0' ${hub.replace(":", "/")} 2>/dev/null; do
    if ((SECONDS >= deadline)); then echo "The embedded registry does not answer at "${hub}"."; exit 1; fi
    sleep 1
  done
}
name_image() {
  local short=\${1##*/} said tries
  local source=${hub}/\${short/#coredns:/coredns/coredns:}
  if has_image "$1"; then return; fi
  if ! has_image "$source"; then
    await_registry
    echo "Pulling $short from the embedded registry"
    if ! said=$(crictl pull "$source" 2>&1); then
      if [[ $said =~ not\ found|manifest\ unknown ]]; then echo "The embedded registry has no $short."; return; fi
      echo "$said"
      exit 1
    fi
    printf '%s\n' "$source" "$1" >>pulled
  fi
  if [[ $source != "$1" ]]; then ctr -n k8s.io images tag --force "$source" "$1" >/dev/null; fi
  # The CRI learns of a new name a moment later.
  for tries in {1..50}; do has_image "$1" && break; sleep 0.2; done
}`;

/**
 * The images that this kubeadm lists, and those that the node's static pods run now, which a rollback starts again. A
 * control-plane node gets them all: kubeadm pulls even those of an add-on that it leaves alone.
 */
function nameImages(layout: Layout, basis: Basis, node: PlannedNode, version: string, binaries: string): Script {
  if (!canTag(node.criSocket)) return sh``;
  const directory = posix.dirname(imageList(layout, version));
  return sh`${STATIC_PODS}${nameImage(setupOf(basis).hub, node)}
mkdir -p ${directory}
cd ${directory}
${listImages(`${binaries}/kubeadm`, basis, node, version)} >wanted
for name in ${COMPONENTS}; do image_of $name; done >>wanted
for image in $(grep -E ${node.controlPlane ? "." : "/(kube-proxy|coredns|pause):"} wanted); do name_image "$image"; done`;
}

/** How kubeadm ends when an API server or etcd is still coming back from a restart. */
const UNSETTLED =
  "connection (refused|reset)|: (unexpected )?EOF|TLS handshake timeout|etcdserver: (leader changed|request timed out)|currently unable to handle";

/** A kubeadm that gave up on a static pod has run for longer than this waits, and so is not run again. */
const whileUnsettled = (script: Script): Script => sh`
deadline=$((SECONDS + ${PATIENCE_SECONDS}))
said=$(mktemp)
trap 'rm -f "$said"' EXIT
set +e
while true; do
  # Not as the loop's condition, where bash would not stop it at an error.
  (set -e
${script}
  ) 2>&1 | tee "$said"
  if (($? == 0)); then exit 0; fi
  if ((SECONDS >= deadline)) || ! tail -n 5 "$said" | grep -E ${UNSETTLED} >/dev/null; then exit 1; fi
  echo "The API is still settling, so kubeadm is run again."
  sleep 3
done`;

/**
 * sealos sets nodes up without SystemVerification, so they need never have passed it; the card has the kernels and
 * cgroups that matter. CreateJob wants a schedulable node within 15 s, and the gates have seen the controllers at work.
 */
const LENIENT = { systemAccepted: true, ignored: ["CreateJob"] };

const hubFor = (basis: Basis, node: PlannedNode) => (canTag(node.criSocket) ? setupOf(basis).hub : undefined);

export const SEALOS_JOBS: Jobs = {
  stageImages(layout, basis, node, version) {
    const { kind, params, script } = JOBS.stageImages(layout, basis, node, version);
    return {
      kind,
      params: { ...params, hub: hubFor(basis, node) },
      script: sh`${nameImages(layout, basis, node, version, layout.staged(version))}
${script}`,
    };
  },

  kubeadmUpgrade(layout, basis, node, call) {
    const { kind, params, script } = JOBS.kubeadmUpgrade(layout, basis, node, { ...call, ...LENIENT });
    // Named again here, since the kubelet collects unused images, and a revert's kubeadm asks for the older ones.
    const pulls = node.controlPlane && call.command !== "kubelet-config";
    return {
      kind,
      params: { ...params, hub: hubFor(basis, node), retriesForSeconds: PATIENCE_SECONDS },
      script: sh`${pulls ? nameImages(layout, basis, node, call.version, call.binaries) : sh``}
${whileUnsettled(script)}`,
    };
  },

  swapKubelet(layout, node, version) {
    const job = JOBS.swapKubelet(layout, node, version);
    if (minorOf(version) < 26) return job;
    return {
      ...job,
      params: { ...job.params, shim: "v1" },
      script: sh`${SHIM_TO_V1}
${job.script}`,
    };
  },
};
