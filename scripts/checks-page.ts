import { SHARED_CHECKS } from "../src/checks/all.ts";
import type { Check } from "../src/checks/check.ts";
import { CAPI_CHECKS } from "../src/distros/capi/checks/all.ts";
import { KUBEADM_CHECKS } from "../src/distros/kubeadm/checks/all.ts";
import { RANCHER_CHECKS } from "../src/distros/rancher/checks/all.ts";
import { access, readiness } from "../src/distros/rollout/checks.ts";
import { SEALOS_CHECKS } from "../src/distros/sealos/checks.ts";

const INTRODUCTION = `# Checks

Before anyone approves a run, upkeel inspects the cluster and lists what would go wrong. \`/upgrade plan <cluster> <version>\`
and \`upkeel plan <cluster> <version>\` give the same findings with no run. Checks only read. They run again at each start,
resume and retry, on what is still to be done. Where a finding predicts one of the [causes](causes.md), it has that id.

This page is generated from the checks by \`npx tsx scripts/docs.ts\`.

## Severities

| Severity | Meaning |
|---|---|
| Blocker | The run would fail or do harm. It cannot go ahead until this is mended, and \`upkeel plan\` exits with 1. |
| Blocker that can be accepted | The same, but a matter of judgement. |
| Warning | It may go wrong, or could not be checked. It holds nothing up. |
| Note | Something to expect. |

To accept a blocker in Slack, press Approve and give a reason. On the command line, add \`--accept <ids>\` and \`--reason\`
to \`upkeel run\` or \`upkeel approve\`. The reason is recorded. It covers the objects that the finding was about: the same
finding about another object sends the run back for approval.

## Dry starts

Staging tries the target's binaries on each node with that node's own flags and configuration, where they can touch
nothing. A removed flag or feature gate then stops the run before anything has changed.
\`upkeel plan <cluster> <version> --dry-start\` does this ahead of time, and removes what it staged. Each failure is a
blocker whose id is its [cause](causes.md), such as \`removed-kubelet-flag\`.`;

/** Made outside a `Check`. */
const OTHERS = {
  "check-not-run":
    "A check, or its part on one node, could not run. A warning that says why: it never counts as passed.",
  "cluster-locked": "Another run holds the cluster. A blocker.",
  promotion: "The version has not soaked on the cluster that `after` names. A blocker, which `upkeel plan` cannot see.",
  "upkeel-cannot-return":
    "A drain would evict upkeel's own pod or its database's, which has no controller or no lasting volume. A blocker.",
  "upkeel-in-cluster": "upkeel or its database runs in the cluster that it upgrades. A note.",
  "staging-failed": "With `--dry-start`, staging failed on a node and no cause fits. A blocker.",
  "dry-start-remark": "With `--dry-start`, a step passed but left something untried or undone. A warning.",
};

const DATA_FILES = `## Data files

What cannot be asked of the cluster is in \`assets/data/\`, with a source for each row. Your own files, named under
\`dataFiles\` in [upkeel.yaml](configuration.md), have the same format, and each of the three sections may be left out. They
are read with upkeel.yaml, and a fault gets its file, line and key.

\`\`\`yaml
addons:
  Our mesh:
    images: [acme/mesh]
    releases:
      - { versions: "<2.4", breaksOn: 1.31, source: https://example.com/mesh/support }
      - { versions: 2.4, testedUpTo: 1.32, source: https://example.com/mesh/support }
badReleases:
  - distribution: any
    versions: [1.31.2]
    when: { arch: arm64 }
    problem: Our storage driver hangs on it.
    fixedIn: 1.31.3
    source: https://example.com/incidents/42
removedApis:
  - { apiVersion: resource.k8s.io/v1beta1, kinds: [DeviceClass], removedIn: 1.38, source: https://example.com/notes }
\`\`\`

### addons

An add-on is recognised by the first container's image of a Deployment, StatefulSet or DaemonSet, and its version is the
\`x.y.z\` in the tag. A name that upkeel already has adds to that add-on. The first row that fits a version counts, and your
rows come before upkeel's. Add-ons are judged only when the run moves to a new minor, and only against their upper limit.

| Key | Meaning |
|---|---|
| \`images\` | The end of the image's name, in any registry. \`calico/node\` also fits a mirror's \`mirrored-calico-node\`. A name with no slash must be the whole last part. |
| \`releases[].versions\` | A version or a semver range: \`1.16\`, \`~1.16.2\`, \`">=1.16.2 <1.18"\`. Quote one that starts with \`>\`. |
| \`releases[].testedUpTo\` | The last Kubernetes minor that its makers test or support. A later one is a warning. |
| \`releases[].breaksOn\` | The first minor on which it is known not to work. From there on it is a blocker that can be accepted. |
| \`releases[].source\` | Where this is stated. Findings repeat it. |

upkeel has rows for Cilium, Calico, cert-manager, Longhorn, Rook, ingress-nginx and Contour. Most of Cilium's are from
second-hand sources. What RKE2 and k3s bundle is not judged, since it is upgraded with them.

### badReleases

| Key | Meaning |
|---|---|
| \`distribution\` | One, a list, or \`any\` |
| \`versions\` | The exact releases that have the fault. One may carry \`-rcN\` and \`+rke2rN\`; with no revision it covers them all. |
| \`problem\`, \`source\` | A sentence on what goes wrong, and where it is stated |
| \`fixedIn\` | Optional. The first release without it. If that is bad for this cluster too, the finding names the next good one. |
| \`severity\` | \`blocker\`, the default, which can be accepted; or \`warning\` |
| \`when\` | Optional conditions, all of which must hold |
| \`when.from\` | The oldest API server's version is in this range |
| \`when.arch\` | A node has this architecture |
| \`when.workload\`, \`when.image\` | A Deployment, StatefulSet or DaemonSet of this kind, with this image, wants at least one pod |
| \`when.chartEnables\` | A HelmChart in kube-system and one of its values, which is true: \`rke2-ingress-nginx defaultBackend.enabled\` |

### removedApis

Each row has an \`apiVersion\`, its \`kinds\`, the minor that it is \`removedIn\`, and a \`source\`. Only the check of Helm
releases uses them, since API servers report removals themselves. upkeel's rows cover 1.25 to 1.37.`;

type Finds = Pick<Check<never>, "finds">;

const OVER_SSH: Finds[] = [access, readiness];

const ownOf = (checks: readonly Finds[]): Finds[] => checks.filter((check) => !OVER_SSH.includes(check));

/** An id that several checks make gets one row. */
function table(title: string, checks: readonly Finds[]): string {
  const byId = new Map<string, Set<string>>();
  for (const [id, when] of checks.flatMap(({ finds }) => Object.entries(finds))) {
    byId.set(id, (byId.get(id) ?? new Set<string>()).add(when));
  }
  const rows = [...byId].map(([id, whens]) => `| \`${id}\` | ${[...whens].join(" ").replaceAll("|", "\\|")} |`);
  return [`## ${title}`, "", "| Finding | When |", "|---|---|", ...rows].join("\n");
}

/** The text of docs/checks.md. */
export function checksPage(): string {
  const tables = [
    table("Every distribution", SHARED_CHECKS),
    table("kubeadm, sealos, RKE2 and k3s", OVER_SSH),
    table("kubeadm and sealos", ownOf(KUBEADM_CHECKS)),
    table("sealos", SEALOS_CHECKS),
    table("RKE2 and k3s", ownOf(RANCHER_CHECKS)),
    table("Cluster API", CAPI_CHECKS),
    table("The inspection itself", [{ finds: OTHERS }]),
  ];
  return `${[INTRODUCTION, ...tables, DATA_FILES].join("\n\n")}\n`;
}
