import { mkdir } from "node:fs/promises";
import { sh } from "../../../src/runtime/shell.ts";
import { cached, source } from "./cache.ts";
import { erase, run } from "./commands.ts";
import { CACHE, HUB_ADDRESS, ROOTFS } from "./layout.ts";

const PACKAGES = `systemd systemd-sysv dbus openssh-server openssl sudo containerd runc containernetworking-plugins
  iptables conntrack iproute2 ethtool socat procps curl util-linux etcd-server etcd-client busybox-static haproxy
  dnf rpm createrepo-c`.split(/\s+/);

/** Units that would reach past the node, into the machine's kernel or console. */
const MASKED = `systemd-sysctl.service systemd-binfmt.service systemd-modules-load.service systemd-remount-fs.service
  systemd-logind.service systemd-random-seed.service console-getty.service getty-static.service
  kmod-static-nodes.service sys-kernel-debug.mount sys-kernel-tracing.mount sys-kernel-config.mount
  sys-fs-fuse-connections.mount dev-hugepages.mount proc-sys-fs-binfmt_misc.automount
  systemd-journald-audit.socket`.split(/\s+/);

/** A real node has etcd's tools only inside the etcd image, so they are moved here. */
export const ETCD = `${CACHE}/etcd`;

/** The Debian system under every node. Resolves to its fingerprint. */
export function buildRootfs(): Promise<string> {
  return cached("rootfs", [source("rootfs.ts")], async () => {
    console.error("lab: building the nodes' Debian system, which takes about a minute");
    await erase(ROOTFS, ETCD);
    await mkdir(ETCD, { recursive: true });
    const script = sh`
      mmdebstrap --quiet --variant=minbase --include=${PACKAGES.join(",")} \
        --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/locale/*' trixie ${ROOTFS}
      cd ${ROOTFS}
      mv usr/bin/etcd usr/bin/etcdctl usr/bin/etcdutl ${ETCD}
      rm -rf var/lib/etcd etc/ssh/ssh_host_* etc/apt/sources.list etc/apt/sources.list.d/* etc/resolv.conf
      echo nameserver ${HUB_ADDRESS} >etc/resolv.conf
      chroot . useradd --create-home --shell /bin/bash ops
      cd etc/systemd/system
      rm -rf etcd2.service {timers,getty,sysinit}.target.wants multi-user.target.wants/{etcd,haproxy}.service
      for unit in ${MASKED}; do ln -sf /dev/null "$unit"; done`;
    await run(["bash", "-ec", script.text]);
  });
}
