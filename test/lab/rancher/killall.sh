#!/bin/bash
# Installed as rke2-killall.sh or k3s-killall.sh. Like upstream's, it reads no config: another data-dir must be exported.
program=$(basename "$0" -killall.sh)
variable=${program^^}_DATA_DIR
data=${!variable:-/var/lib/rancher/$program}

family() { for pid; do echo "$pid" && family $(pgrep -P "$pid"); done; }

for unit in rke2-server rke2-agent k3s k3s-agent; do systemctl stop $unit 2>/dev/null; done
family $(pgrep -f "^[^ ]*containerd-shim.* -address /run/k3s/") | xargs -r kill -KILL 2>/dev/null
for mount in $(cut -d' ' -f2 /proc/self/mounts | grep -E '^(/run/k3s|/var/lib/kubelet/pods|/run/netns/cni-)' | sort -r); do
  umount "$mount" && rm -rf --one-file-system "$mount"
done
rm -rf /var/lib/cni
if [ "$program" = rke2 ]; then rm -rf /var/log/pods /var/log/containers "$data"/agent/pod-manifests/{etcd,kube-*}.yaml; fi
iptables-legacy-save | grep -v KUBE- | iptables-legacy-restore
