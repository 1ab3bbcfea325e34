import { type Script, sh } from "../runtime/shell.ts";

/** The exit status of `sandboxed` when the sandbox could not be made, and its command was never run. */
const NO_SANDBOX = 97;

const ENTER = sh`
trap 'exit ${NO_SANDBOX}' ERR
for place in $(findmnt -rn -o TARGET | grep -vE '^/(proc|dev|run)(/|$)|^/var/lib/(kubelet|containerd|containers)/'); do
  mount -o remount,bind,ro "$place" 2>/dev/null || true
done
mount --bind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
for place in /run /tmp /var/lib/{kubelet,containerd,containers} /etc/kubernetes/manifests; do
  if [[ -d $place ]]; then mount -t tmpfs tmpfs $place; fi
done
for place in / /etc /etc/kubernetes /usr /var/lib /var/log /sys/fs/cgroup /sys/fs/cgroup/*/; do [[ ! -w $place ]]; done
# By name, since an older setpriv refuses "all" on a kernel that has more than it knows.
all=$(setpriv --list-caps | grep -v '^cap_' | sed 's/^/-/' | paste -sd ,)
exec setpriv --bounding-set="$all" --inh-caps="$all" "$@"`;

/**
 * Shell: `sandboxed SECONDS COMMAND…` runs a command where it can touch nothing. It has no network, no capabilities and
 * no other process in sight. The disks are read-only, and the runtime's sockets and the static pods' folder are hidden
 * under empty ones that vanish with it.
 */
export const SANDBOXED: Script = sh`
sandboxed() {
  timeout -s KILL "$1" unshare --mount --net --ipc --uts --pid --fork --kill-child --mount-proc bash -c ${ENTER.text} sandbox "\${@:2}"
}`;
