import type { Installer } from "./harness/installer.ts";
import { kubeadm } from "./harness/kubeadm.ts";
import { rancher } from "./rancher/installer.ts";
import { sealos } from "./sealos/installer.ts";

/** What `cli.ts up` can start, by name. */
export const INSTALLERS: Record<string, Installer> = {
  kubeadm,
  sealos,
  rke2: rancher("rke2"),
  k3s: rancher("k3s"),
  "k3s-sqlite": rancher("k3s", { sqlite: true }),
};
