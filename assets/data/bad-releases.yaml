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

  - distribution: rke2
    versions: [1.29.13]
    when: { chartEnables: rke2-ingress-nginx defaultBackend.enabled }
    problem: Its ingress-nginx chart does not render with the default backend enabled, so helm-install-rke2-ingress-nginx stays in CrashLoopBackOff while the old controller runs on.
    fixedIn: 1.29.14
    source: https://github.com/rancher/rke2/issues/7652

  - distribution: rke2
    versions: [1.30.9]
    when: { chartEnables: rke2-ingress-nginx defaultBackend.enabled }
    problem: Its ingress-nginx chart does not render with the default backend enabled, so helm-install-rke2-ingress-nginx stays in CrashLoopBackOff while the old controller runs on.
    fixedIn: 1.30.10
    source: https://github.com/rancher/rke2/issues/7652

  - distribution: rke2
    versions: [1.31.5]
    when: { chartEnables: rke2-ingress-nginx defaultBackend.enabled }
    problem: Its ingress-nginx chart does not render with the default backend enabled, so helm-install-rke2-ingress-nginx stays in CrashLoopBackOff while the old controller runs on.
    fixedIn: 1.31.6
    source: https://github.com/rancher/rke2/issues/7652

  - distribution: rke2
    versions: [1.32.1]
    when: { chartEnables: rke2-ingress-nginx defaultBackend.enabled }
    problem: Its ingress-nginx chart does not render with the default backend enabled, so helm-install-rke2-ingress-nginx stays in CrashLoopBackOff while the old controller runs on.
    fixedIn: 1.32.2
    source: https://github.com/rancher/rke2/issues/7652

  - distribution: rke2
    versions: [1.29.14]
    when: { image: rancher/nginx-ingress-controller }
    severity: warning
    problem: Its ingress-nginx 1.12.0 lets any pod run code in the controller, through the admission webhook.
    fixedIn: 1.29.15
    source: https://www.cve.org/CVERecord?id=CVE-2025-1974

  - distribution: rke2
    versions: [1.30.10]
    when: { image: rancher/nginx-ingress-controller }
    severity: warning
    problem: Its ingress-nginx 1.12.0 lets any pod run code in the controller, through the admission webhook.
    fixedIn: 1.30.11
    source: https://www.cve.org/CVERecord?id=CVE-2025-1974

  - distribution: rke2
    versions: [1.31.6]
    when: { image: rancher/nginx-ingress-controller }
    severity: warning
    problem: Its ingress-nginx 1.12.0 lets any pod run code in the controller, through the admission webhook.
    fixedIn: 1.31.7
    source: https://www.cve.org/CVERecord?id=CVE-2025-1974

  - distribution: rke2
    versions: [1.32.2]
    when: { image: rancher/nginx-ingress-controller }
    severity: warning
    problem: Its ingress-nginx 1.12.0 lets any pod run code in the controller, through the admission webhook.
    fixedIn: 1.32.3
    source: https://www.cve.org/CVERecord?id=CVE-2025-1974

  - distribution: rke2
    versions:
      [
        1.27.15-rc1+rke2r1,
        1.27.15-rc2+rke2r1,
        1.27.15-rc3+rke2r1,
        1.27.15-rc4+rke2r1,
        1.27.15-rc5+rke2r1,
        1.27.15-rc6+rke2r1,
      ]
    when: { arch: arm64, image: rancher/hardened-calico }
    problem: With its Canal images, pods on arm64 alternate between Running and CrashLoopBackOff.
    fixedIn: 1.27.15+rke2r1
    source: https://github.com/rancher/rke2/issues/6235

  - distribution: rke2
    versions:
      [
        1.28.11-rc1+rke2r1,
        1.28.11-rc2+rke2r1,
        1.28.11-rc3+rke2r1,
        1.28.11-rc4+rke2r1,
        1.28.11-rc5+rke2r1,
        1.28.11-rc6+rke2r1,
      ]
    when: { arch: arm64, image: rancher/hardened-calico }
    problem: With its Canal images, pods on arm64 alternate between Running and CrashLoopBackOff.
    fixedIn: 1.28.11+rke2r1
    source: https://github.com/rancher/rke2/issues/6235

  - distribution: rke2
    versions:
      [1.29.6-rc1+rke2r1, 1.29.6-rc2+rke2r1, 1.29.6-rc3+rke2r1, 1.29.6-rc4+rke2r1, 1.29.6-rc5+rke2r1, 1.29.6-rc6+rke2r1]
    when: { arch: arm64, image: rancher/hardened-calico }
    problem: With its Canal images, pods on arm64 alternate between Running and CrashLoopBackOff.
    fixedIn: 1.29.6+rke2r1
    source: https://github.com/rancher/rke2/issues/6235

  - distribution: rke2
    versions:
      [1.30.2-rc1+rke2r1, 1.30.2-rc2+rke2r1, 1.30.2-rc3+rke2r1, 1.30.2-rc4+rke2r1, 1.30.2-rc5+rke2r1, 1.30.2-rc6+rke2r1]
    when: { arch: arm64, image: rancher/hardened-calico }
    problem: With its Canal images, pods on arm64 alternate between Running and CrashLoopBackOff.
    fixedIn: 1.30.2+rke2r1
    source: https://github.com/rancher/rke2/issues/6235
