import type { Rule } from "../rule.ts";

export const KUBEADM_RULES: Rule[] = [
  {
    kind: "version-skew-refused",
    summary: "kubeadm refuses the step between these versions",
    fix: "Go one minor at a time, with the kubeadm of the version that you are going to, and first bring up any kubelet or control-plane node that lags behind.",
    retry: "after-fix",
    signs: [
      { cues: ["only supports deploying clusters with"] },
      {
        cues: [
          "Specified version to upgrade to",
          "Specified version to downgrade to",
          "can only be used to upgrade to",
          "kubelets in this cluster that are too old",
        ],
        notNear: /but skipping since/,
      },
      { cues: ["[ERROR KubeletVersion]"], with: /higher than|lower than|skew/ },
    ],
  },
  {
    kind: "kubeadm-config-api-too-old",
    summary: "The kubeadm configuration is written in an API version that this kubeadm no longer reads",
    fix: "Run `kubeadm config migrate` with the older kubeadm that the message names, and store the result wherever the old one was: the file, or the kubeadm-config ConfigMap.",
    retry: "after-fix",
    names: { version: [/(kubeadm\.k8s\.io\/v\w{1,12})/] },
    signs: [
      { cues: ["uses an old API spec"] },
      { cues: ["is registered for version"], with: /kubeadm\.k8s\.io/, unless: /\bW\d{4} / },
    ],
  },
  {
    kind: "kubeadm-config-flag-conflict",
    summary: "kubeadm does not take --config together with these flags",
    fix: "Leave out --config, since an upgrade reads the kubeadm-config ConfigMap, or move those flags into the file.",
    retry: "after-fix",
    names: { flags: [/with arguments \[([\w -]{1,200})\]/] },
    signs: [{ cues: ["can not mix '", "cannot mix '"], with: /--config/ }],
  },
  {
    kind: "coredns-migration-unsupported",
    summary: "kubeadm cannot migrate the Corefile, because it does not know a plugin or the running CoreDNS version",
    fix: "Check the Corefile against the new CoreDNS yourself. Then either remove what is unknown, or upgrade with --ignore-preflight-errors=CoreDNSUnsupportedPlugins,CoreDNSMigration and keep a copy of the coredns ConfigMap.",
    retry: "after-fix",
    signs: [
      { cues: ["[ERROR CoreDNSUnsupportedPlugins]", "[ERROR CoreDNSMigration]"] },
      {
        cues: ["unable to migrate CoreDNS", "cannot migrate CoreDNS", "CoreDNS will not be upgraded"],
        unless: /\[WARNING|\bW\d{4} /,
      },
      {
        cues: ["start version '", "cannot migrate up to '"],
        with: /' not supported|' from '/,
        unless: /\[WARNING|\bW\d{4} /,
        near: /coredns|corefile/i,
      },
    ],
  },
  {
    kind: "control-plane-not-ready",
    summary: "A control-plane node was not Ready when kubeadm checked the cluster",
    fix: "Read the node's conditions and its kubelet's journal, and retry once it is Ready. Delete the Node object of a machine that no longer exists.",
    retry: "may-help",
    symptom: true,
    names: { node: [/in the cluster: \[([\w. -]{1,200})\]/] },
    signs: [
      { cues: ["there are NotReady control", "there are NotReady masters"], unless: /\[WARNING/ },
      { cues: ["[ERROR ControlPlaneNodesReady]", "[ERROR MasterNodesReady]"] },
    ],
  },
  {
    kind: "health-check-job-timeout",
    summary: "kubeadm's health-check Job did not finish in time",
    fix: "See why the upgrade-health-check pod in kube-system did not run: no schedulable node, a pause image that cannot be pulled, or controllers that had only just restarted. Retry once a node can run it.",
    retry: "may-help",
    symptom: true,
    signs: [
      { cues: ["[ERROR CreateJob]"] },
      { cues: ["upgrade-health-check"], with: /did not complete in/, unless: /\[WARNING/ },
    ],
  },
  {
    kind: "static-pod-hash-unchanged",
    summary: "kubeadm wrote a new static pod manifest, but never saw the kubelet replace the pod",
    fix: "Read the kubelet's journal and the new container's log on that node. If etcd's manifest differs only in defaults, so that there is nothing to restart, upgrade with --etcd-upgrade=false.",
    retry: "may-help",
    symptom: true,
    names: { component: [/for component ([\w-]{1,60})/] },
    signs: [
      { cues: ["static Pod hash"], with: /did not change|failed to obtain/i },
      {
        cues: ["couldn't upgrade control plane", "couldn''t upgrade control plane"],
        with: /timed out waiting|deadline exceeded/,
      },
    ],
  },
];
