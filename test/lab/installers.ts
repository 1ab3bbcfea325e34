import type { Installer } from "./harness/installer.ts";
import { kubeadm } from "./harness/kubeadm.ts";
import { sealos } from "./sealos/installer.ts";

/** What `cli.ts up` can start, by name. */
export const INSTALLERS: Record<string, Installer> = { kubeadm, sealos };
