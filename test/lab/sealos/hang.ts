import { sh } from "../../../src/runtime/shell.ts";
import type { Cluster } from "../harness/cluster.ts";
import { imageOf } from "./cluster-image.ts";
import { FIRST } from "./installer.ts";

/** What `timeout` exits with when it had to end the command. */
const CUT_SHORT = 124;

/**
 * Delivers and pulls a version's images as `sealos run` does, then runs that version's `kubeadm upgrade apply`, which asks
 * containerd for them under other names. sealos kills it after 300 seconds; this does `seconds` after the pull begins.
 * The images stay, in the registry and in containerd.
 */
export async function reproduceHang(cluster: Cluster, version: string, seconds = 10) {
  const script = sh`
    set -e
    mount=$(sealos create --short -c hang ${imageOf(version)})
    cp -r "$mount/registry/." /var/lib/registry/
    sed 's|^[^/]*|sealos.hub:5000|' "$mount/images/shim/DefaultImageList" | xargs -n1 crictl pull >&2
    timeout 300 "$mount/bin/kubeadm" upgrade apply ${`v${version}`} --yes --certificate-renewal=false \
      --ignore-preflight-errors=SystemVerification,ControlPlaneNodesReady,CreateJob >/run/hang.log 2>&1 &
    job=$!
    timeout 90 sh -c 'until grep -q "Pulling images" /run/hang.log; do sleep 0.5; done' || true
    status=0
    timeout ${seconds} tail --pid=$job -f /dev/null || status=$?
    kill $job 2>/dev/null || true
    wait $job || true
    sealos rm hang
    echo $status
    cat /run/hang.log`;
  const [status, ...log] = (await cluster.on(FIRST, script.text)).split("\n");
  const pulled = log.some((line) => /Upgrading your static Pod/i.test(line));
  return { hung: Number(status) === CUT_SHORT && !pulled, log: log.join("\n") };
}
