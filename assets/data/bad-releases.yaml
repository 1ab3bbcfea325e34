# Releases with a fault that an upgrade runs into. docs/checks.md has the format.
badReleases:
  - distribution: [kubeadm, sealos]
    versions: [1.30.0]
    problem: Its kubeadm replaces the cluster's kubelet configuration with defaults, and fails its preflight on a single node.
    fixedIn: 1.30.1
    source: https://github.com/kubernetes/kubernetes/issues/124046

  - distribution: any
    versions: [1.34.0, 1.34.1]
    when: { from: "<1.34", workload: StatefulSet }
    problem: Its controller manager rolls every StatefulSet that an earlier minor made.
    fixedIn: 1.34.2
    source: https://github.com/kubernetes/kubernetes/pull/135087
