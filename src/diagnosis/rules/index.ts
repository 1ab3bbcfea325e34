import type { Rule } from "../rule.ts";
import { ACCESS_RULES } from "./access.ts";
import { DRAIN_RULES } from "./drain.ts";
import { ETCD_RULES } from "./etcd.ts";
import { FLAG_RULES } from "./flags.ts";
import { HELM_RULES } from "./helm.ts";
import { HOST_RULES } from "./host.ts";
import { IMAGE_RULES } from "./images.ts";
import { JOIN_RULES } from "./joining.ts";
import { KUBEADM_RULES } from "./kubeadm.ts";
import { KUBELET_RULES } from "./kubelet.ts";
import { PACKAGE_RULES } from "./packages.ts";
import { RANCHER_RULES } from "./rancher.ts";
import { RUNTIME_RULES } from "./runtime.ts";

/** Deepest and most specific first: this order decides between causes, and which rule a line belongs to. */
export const RULES: Rule[] = [
  ...HOST_RULES,
  ...FLAG_RULES,
  ...KUBELET_RULES,
  ...RUNTIME_RULES,
  ...RANCHER_RULES,
  ...ETCD_RULES,
  ...ACCESS_RULES,
  ...PACKAGE_RULES,
  ...HELM_RULES,
  ...DRAIN_RULES,
  ...IMAGE_RULES,
  ...JOIN_RULES,
  ...KUBEADM_RULES,
];
