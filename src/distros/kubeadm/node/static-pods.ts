import { POD_PROCESSES } from "../../../hosts/pods.ts";
import { sh } from "../../../runtime/shell.ts";

export const MANIFESTS = "/etc/kubernetes/manifests";

/** What kubeadm rewrites for the kubelet, and so what a revert puts back. */
export const KUBELET_FILES = ["config.yaml", "kubeadm-flags.env", "instance-config.yaml"].map(
  (name) => `/var/lib/kubelet/${name}`,
);

/**
 * Shell, for a kubeadm node: all of `POD_PROCESSES`, and
 *
 * - `flag COMPONENT NAME` and `image_of COMPONENT` read a manifest, from `$manifests` if that is set.
 * - `static_pid COMPONENT NODE` is the process of a control-plane component.
 * - `api_endpoint` is the address of this node's API server.
 */
export const STATIC_PODS = sh`${POD_PROCESSES}
manifest() { cat "\${manifests:-${MANIFESTS}}/$1.yaml" 2>/dev/null | tr -d "\"'\r" || true; }
flag() { manifest "$1" | sed -n "s/^ *- --$2=//p" | tail -n 1; }
image_of() { manifest "$1" | sed -nE 's/^ *(- )?image: *//p' | sed -n 1p; }
api_endpoint() { manifest kube-apiserver | sed -n 's/^.*kube-apiserver.advertise-address.endpoint: *//p'; }
static_pid() {
  local pid
  for pid in $(pod_pids $(ls /var/log/pods 2>/dev/null | sed -n "s/^kube-system_$1-$2_//p")); do
    if [[ $(cat "/proc/$pid/comm" 2>/dev/null) == "\${1:0:15}" && -e /proc/$pid/exe ]]; then echo "$pid"; return; fi
  done
}`;
