import type { Rule } from "../rule.ts";

const UNKNOWN_FLAG = ["unknown flag: -", "unknown shorthand flag", "flag provided but not defined"];
const FLAG = /(?:unknown flag|not defined): (--?[\w.-]{0,80}\w)/;
const OTHER_TOOL = /\b(?:kubeadm|kubectl|helm|helm_v3|crictl|etcdctl|docker)\b/;

export const FLAG_RULES: Rule[] = [
  {
    kind: "removed-feature-gate",
    summary: "A component is given a feature gate that its version has removed or locked",
    fix: "Take the gate out of the component's flags and config file, and out of what writes them (the kubeadm-config and kubelet-config ConfigMaps, or config.yaml on RKE2 and k3s).",
    retry: "after-fix",
    names: { gate: [/feature[ -]gate(?: key)?:? "?([A-Z]\w{1,80})/, /\b([A-Z]\w{1,80}) is not a valid feature name/] },
    signs: [
      { cues: ["unrecognized feature gate", "unrecognized feature-gate", "is not a valid feature name"] },
      { cues: ["cannot set feature gate", "unknown feature gate"], unless: /\bW\d{4} |warn/i },
      { cues: ["unrecognized key: "], with: /feature-gates/ },
    ],
  },
  {
    kind: "removed-kubelet-flag",
    summary: "The kubelet is started with a flag that its version does not accept",
    fix: "Remove the flag from /var/lib/kubelet/kubeadm-flags.env, /etc/default/kubelet or /etc/sysconfig/kubelet and the unit's drop-ins (on RKE2 and k3s, from kubelet-arg), then restart the kubelet.",
    retry: "after-fix",
    names: { flag: [FLAG] },
    signs: [
      { cues: ["failed to parse kubelet flag", "failed to validate kubelet flags"] },
      { cues: UNKNOWN_FLAG, with: /kubelet(?:\.\w{1,10})?(?:\[\d+\])?:|kubelet exited|server\.go:\d+\] unknown flag/ },
      {
        cues: UNKNOWN_FLAG,
        with: /: --(?:network-plugin|cni-(?:bin|conf|cache)-dir|container-runtime|pod-infra-container-image|image-pull-progress-deadline|dynamic-config-dir|docker-endpoint|keep-terminated-pod-volumes|iptables-(?:masquerade|drop)-bit|azure-container-registry-config|non-masquerade-cidr|cadvisor-port|require-kubeconfig)(?![\w-])/,
        unless: OTHER_TOOL,
      },
      { cues: UNKNOWN_FLAG, near: /Usage:\s+kubelet |kubelet\.service: [Mm]ain process exited/, unless: OTHER_TOOL },
      { cues: ["unsupported CRI runtime", "using dockershim is not supported"] },
    ],
  },
  {
    kind: "removed-distribution-flag",
    summary: "RKE2 or k3s is started with an option that its version does not accept",
    fix: "Remove or replace the option in the systemd unit, config.yaml and config.yaml.d, as the message or the release notes say, then restart the service.",
    retry: "after-fix",
    names: { option: [FLAG, /([\w-]{1,60}) (?:flag|option) (?:is|has been) /] },
    signs: [
      {
        cues: [
          "is deprecated",
          "has been deprecated",
          "no longer supported",
          "has been removed",
          "was removed",
          "are deprecated",
        ],
        with: /level=fatal|FATA\[/,
        near: /k3s|rke2|no-deploy|no-flannel|cluster-secret|flannel|Use --/i,
      },
      { cues: ["flag provided but not defined"], near: /\b(?:k3s|rke2)\b/i, unless: /etcd\[|coredns/ },
      { cues: ["Incorrect Usage"], with: /not defined: -(?:no-deploy|no-flannel|cluster-secret|disable-selinux)/ },
    ],
  },
  {
    kind: "removed-apiserver-flag",
    summary:
      "The API server, controller manager or scheduler is given a flag or value that its version does not accept",
    fix: "Remove it from the component's extraArgs in the kubeadm-config ConfigMap (on RKE2 and k3s, from kube-apiserver-arg and its like; with Cluster API, from the control plane object), and from the static pod manifest if it was added there.",
    retry: "after-fix",
    names: { flag: [FLAG], "admission plugin": [/plugins? "(\w{1,80})" is unknown/, /admission plugin: (\w{1,80})/] },
    signs: [
      {
        cues: ["unknown flag: -"],
        with: /: --(?:insecure-(?:port|bind-address)|kubelet-https|basic-auth-file|enable-swagger-ui|service-account-api-audiences|experimental-(?:encryption-provider-config|cluster-signing-duration)|pod-eviction-timeout|enable-taint-manager|target-ram-mb|master-service-namespace|cloud-(?:provider|config)|policy-config-file)(?![\w-])/,
        unless: OTHER_TOOL,
      },
      {
        cues: ["unknown flag: -"],
        near: /api-?server|API server|controller-manager|kube-scheduler|(?:k3s|rke2)\[/,
        notNear:
          /(?:Usage:\s+|See '|Run '|[$#+] (?:sudo )?)(?:kubeadm|helm|kubectl(?! [^\n]{0,80}logs| logs))\b|To see the stack trace/,
        unless: OTHER_TOOL,
      },
      { cues: ["admission-plugins plugin", "admission-control plugin"], with: /is unknown/ },
      { cues: ["unknown admission plugin"] },
      { cues: ["invalid port value"], with: /only zero is allowed/ },
    ],
  },
];
