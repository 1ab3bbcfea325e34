# The last Kubernetes minor that each add-on's makers test or support. docs/checks.md has the format.
# The first row that fits a version counts.
addons:
  Cilium:
    images: [cilium, cilium/cilium]
    # Only 1.13 and 1.18 cite Cilium itself. The rest are second-hand, and from Plural's table only the .0 rows are taken.
    releases:
      - versions: "1.12"
        testedUpTo: 1.24
        source: &plural https://github.com/pluralsh/console/blob/002de1d0a1ffefc0eefcc766e82c9a3d604f8572/static/compatibilities/cilium.yaml
      - versions: "1.13"
        testedUpTo: 1.26
        source: https://github.com/cilium/cilium/pull/28247
      - versions: "1.14"
        testedUpTo: 1.27
        source: *plural
      - versions: "1.15"
        testedUpTo: 1.29
        source: https://github.com/kube-hetzner/terraform-hcloud-kube-hetzner/pull/1222
      - versions: "1.16"
        testedUpTo: 1.30
        source: *plural
      - versions: "1.17"
        testedUpTo: 1.32
        source: *plural
      - versions: "1.18"
        testedUpTo: 1.33
        source: https://github.com/cilium/cilium/blob/v1.18.14/Documentation/network/kubernetes/compatibility.rst
      - versions: "1.19"
        testedUpTo: 1.35
        source: https://contextqmd.com/libraries/cilium/versions/1.19.3/pages/Documentation/network/kubernetes/compatibility
      - versions: "1.20"
        testedUpTo: 1.36
        source: https://github.com/thaum-xyz/ankhmorpork/pull/1054
  Calico:
    images: [calico/node, hardened-calico]
    releases:
      - versions: "3.24"
        testedUpTo: 1.25
        source: https://github.com/tigera/docs/blob/7ead2e146/calico_versioned_docs/version-3.24/getting-started/kubernetes/requirements.mdx
      - versions: "3.25"
        testedUpTo: 1.28
        source: https://github.com/tigera/docs/blob/42cf76dc3/calico_versioned_docs/version-3.25/getting-started/kubernetes/requirements.mdx
      - versions: "3.26"
        testedUpTo: 1.28
        source: https://github.com/tigera/docs/blob/16d9d44cf/calico_versioned_docs/version-3.26/getting-started/kubernetes/requirements.mdx
      - versions: "3.27"
        testedUpTo: 1.29
        source: https://github.com/tigera/docs/blob/16d9d44cf/calico_versioned_docs/version-3.27/getting-started/kubernetes/requirements.mdx
      - versions: "3.28"
        testedUpTo: 1.30
        source: https://github.com/tigera/docs/blob/16d9d44cf/calico_versioned_docs/version-3.28/getting-started/kubernetes/requirements.mdx
      - versions: "3.29"
        testedUpTo: 1.32
        source: https://github.com/tigera/docs/blob/f2a276243/calico_versioned_docs/version-3.29/_includes/partials/_system-requirements.mdx
      - versions: "3.30"
        testedUpTo: 1.35
        source: https://github.com/tigera/docs/blob/f2a276243/calico_versioned_docs/version-3.30/_includes/partials/_system-requirements.mdx
      - versions: "3.31"
        testedUpTo: 1.35
        source: https://github.com/tigera/docs/blob/f2a276243/calico_versioned_docs/version-3.31/_includes/partials/_system-requirements.mdx
      - versions: "3.32"
        testedUpTo: 1.36
        source: https://github.com/tigera/docs/blob/f2a276243/calico_versioned_docs/version-3.32/_includes/partials/_system-requirements.mdx
  cert-manager:
    images: [cert-manager-controller, jetstack/cert-manager-controller]
    releases:
      - versions: "1.7"
        testedUpTo: 1.23
        source: &cert-manager https://github.com/cert-manager/website/blob/776e5dba5/content/docs/releases/README.md
      - versions: "1.8 || 1.9"
        testedUpTo: 1.24
        source: *cert-manager
      - versions: "1.10"
        testedUpTo: 1.26
        source: *cert-manager
      - versions: "1.11"
        testedUpTo: 1.27
        source: *cert-manager
      - versions: "1.12"
        testedUpTo: 1.32
        source: *cert-manager
      - versions: "1.13"
        testedUpTo: 1.27
        source: *cert-manager
      - versions: "1.14"
        testedUpTo: 1.31
        source: *cert-manager
      - versions: "1.15 || 1.16"
        testedUpTo: 1.32
        source: *cert-manager
      - versions: "1.17 || 1.18"
        testedUpTo: 1.33
        source: *cert-manager
      - versions: "1.19 || 1.20"
        testedUpTo: 1.35
        source: *cert-manager
      - versions: "1.21"
        testedUpTo: 1.36
        source: *cert-manager
  Longhorn:
    images: [longhorn-manager, longhornio/longhorn-manager]
    # The documentation of 1.4 and 1.5 lists no tested minors.
    releases:
      - versions: "<1.4"
        breaksOn: 1.25
        source: https://github.com/longhorn/longhorn/issues/4490
      - versions: "1.6.0 - 1.6.3"
        testedUpTo: 1.28
        source: https://github.com/longhorn/website/blob/0f622500d/content/docs/archives/1.6.3/best-practices.md
      - versions: "~1.6.4"
        testedUpTo: 1.31
        source: https://github.com/longhorn/website/blob/0f622500d/content/docs/archives/1.6.4/best-practices.md
      - versions: "1.7.0"
        testedUpTo: 1.28
        source: https://github.com/longhorn/website/blob/0f622500d/content/docs/archives/1.7.0/best-practices.md
      - versions: "1.7.1 - 1.7.2"
        testedUpTo: 1.30
        source: https://github.com/longhorn/website/blob/0f622500d/content/docs/archives/1.7.2/best-practices.md
      - versions: "~1.7.3"
        testedUpTo: 1.32
        source: https://github.com/longhorn/website/blob/0f622500d/content/docs/archives/1.7.3/best-practices.md
      - versions: "1.8.0"
        testedUpTo: 1.31
        source: https://github.com/longhorn/website/blob/0f622500d/content/docs/archives/1.8.0/best-practices.md
      - versions: "1.8.1"
        testedUpTo: 1.32
        source: https://github.com/longhorn/website/blob/0f622500d/content/docs/archives/1.8.1/best-practices.md
      - versions: "~1.8.2"
        testedUpTo: 1.33
        source: https://github.com/longhorn/website/blob/0f622500d/content/docs/archives/1.8.2/best-practices.md
      - versions: "1.9"
        testedUpTo: 1.33
        source: https://github.com/longhorn/website/blob/0f622500d/content/docs/archives/1.9.0/best-practices.md
      - versions: "1.10"
        testedUpTo: 1.33
        source: https://github.com/longhorn/website/blob/0f622500d/content/docs/archives/1.10.0/best-practices.md
      - versions: "1.11.3"
        testedUpTo: 1.36
        source: https://github.com/longhorn/website/blob/0f622500d/content/docs/1.11.3/best-practices.md
      - versions: "1.11"
        testedUpTo: 1.35
        source: https://github.com/longhorn/website/blob/0f622500d/content/docs/1.11.0/best-practices.md
      - versions: "1.12"
        testedUpTo: 1.36
        source: https://github.com/longhorn/website/blob/0f622500d/content/docs/1.12.0/best-practices.md
  Rook:
    images: [rook/ceph]
    # Releases before 1.13.4 state no upper limit.
    releases:
      - versions: "~1.13.4"
        testedUpTo: 1.29
        source: https://github.com/rook/rook/blob/v1.13.4/Documentation/Getting-Started/quickstart.md
      - versions: "1.14.0 - 1.14.1"
        testedUpTo: 1.29
        source: https://github.com/rook/rook/blob/v1.14.0/Documentation/Getting-Started/quickstart.md
      - versions: "~1.14.2"
        testedUpTo: 1.30
        source: https://github.com/rook/rook/blob/v1.14.2/Documentation/Getting-Started/quickstart.md
      - versions: "1.15"
        testedUpTo: 1.31
        source: https://github.com/rook/rook/blob/v1.15.0/Documentation/Getting-Started/quickstart.md
      - versions: "1.16"
        testedUpTo: 1.32
        source: https://github.com/rook/rook/blob/v1.16.0/Documentation/Getting-Started/quickstart.md
      - versions: "1.17.0 - 1.17.1"
        testedUpTo: 1.32
        source: https://github.com/rook/rook/blob/v1.17.0/Documentation/Getting-Started/quickstart.md
      - versions: "~1.17.2"
        testedUpTo: 1.33
        source: https://github.com/rook/rook/blob/v1.17.2/Documentation/Getting-Started/quickstart.md
      - versions: "1.18.0 - 1.18.2"
        testedUpTo: 1.33
        source: https://github.com/rook/rook/blob/v1.18.0/Documentation/Getting-Started/quickstart.md
      - versions: "~1.18.3"
        testedUpTo: 1.34
        source: https://github.com/rook/rook/blob/v1.18.3/Documentation/Getting-Started/quickstart.md
      - versions: "1.19"
        testedUpTo: 1.35
        source: https://github.com/rook/rook/blob/v1.19.0/Documentation/Getting-Started/quickstart.md
      - versions: "1.20"
        testedUpTo: 1.36
        source: https://github.com/rook/rook/blob/v1.20.0/Documentation/Getting-Started/quickstart.md
  ingress-nginx:
    images: [ingress-nginx/controller, ingress-nginx/controller-chroot, nginx-ingress-controller]
    # For 1.7 and 1.8 the table lists only the last patch.
    releases:
      - versions: "1.3.1"
        testedUpTo: 1.24
        source: &ingress-nginx https://github.com/kubernetes/ingress-nginx/blob/dbb11b92d/README.md
      - versions: "1.4.0 || 1.5.1"
        testedUpTo: 1.25
        source: *ingress-nginx
      - versions: "1.6.4"
        testedUpTo: 1.26
        source: *ingress-nginx
      - versions: "1.7 || 1.8"
        testedUpTo: 1.27
        source: *ingress-nginx
      - versions: "1.9.0 - 1.9.5"
        testedUpTo: 1.28
        source: *ingress-nginx
      - versions: "1.9.6 || 1.10.0"
        testedUpTo: 1.29
        source: *ingress-nginx
      - versions: "~1.10.1 || 1.11"
        testedUpTo: 1.30
        source: *ingress-nginx
      - versions: "1.12"
        testedUpTo: 1.32
        source: *ingress-nginx
      - versions: "1.13"
        testedUpTo: 1.33
        source: *ingress-nginx
      - versions: "1.14"
        testedUpTo: 1.34
        source: *ingress-nginx
      - versions: "1.15"
        testedUpTo: 1.35
        source: *ingress-nginx
  Contour:
    images: [projectcontour/contour, contour]
    releases:
      - versions: "1.22"
        testedUpTo: 1.24
        source: &contour https://github.com/projectcontour/contour/blob/31c4bb38e/site/content/resources/compatibility-matrix.md
      - versions: "1.23"
        testedUpTo: 1.25
        source: *contour
      - versions: "1.24"
        testedUpTo: 1.26
        source: *contour
      - versions: "1.25"
        testedUpTo: 1.27
        source: *contour
      - versions: "1.26 || 1.27"
        testedUpTo: 1.28
        source: *contour
      - versions: "1.28 || 1.29"
        testedUpTo: 1.29
        source: *contour
      - versions: "1.30"
        testedUpTo: 1.30
        source: *contour
      - versions: "1.31"
        testedUpTo: 1.32
        source: *contour
      - versions: "1.32"
        testedUpTo: 1.33
        source: *contour
      - versions: "1.33"
        testedUpTo: 1.34
        source: *contour
