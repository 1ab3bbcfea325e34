import type { Rule } from "../rule.ts";

export const RANCHER_RULES: Rule[] = [
  {
    kind: "bootstrap-files-newer-than-datastore",
    summary: "Certificates or credentials on this server's disk are newer than the cluster's copies in the datastore",
    fix: "If the files were not changed on purpose, move those that the message names to a safe place and restart the service, which writes them again from the datastore.",
    retry: "after-fix",
    signs: [{ cues: ["newer than datastore", "newer than the datastore"], unless: /level=(?:info|debug)/ }],
  },
  {
    kind: "bootstrap-token-mismatch",
    summary: "The token that this node starts with is not the cluster's",
    fix: "Start it with the original token, which is in server/token under the data directory of a working server, or of the server that a restored snapshot came from.",
    retry: "after-fix",
    signs: [
      { cues: ["encrypted with different token", "token CA hash does not match"] },
      { cues: ["cipher: message authentication failed"], with: /bootstrap|preparing server|starting kubernetes/ },
    ],
  },
  {
    kind: "critical-config-mismatch",
    summary: "This server differs from the others in a setting that all servers must share",
    fix: "Give it the same cluster-cidr, service-cidr, cluster-dns, cluster-domain, egress-selector-mode, secrets-encryption and disabled components as the others. If a new release changed a default, set it explicitly or upgrade the existing servers first.",
    retry: "after-fix",
    names: { setting: [/mismatched: ([\w.-]{1,80})/] },
    signs: [{ cues: ["critical configuration value mismatch", "critical configuration mismatched"] }],
  },
  {
    kind: "node-password-rejected",
    summary: "The node's password is not the one that the cluster has stored for its name",
    fix: "Check that no other machine has this name. Then put back the old /etc/rancher/node/password, or delete the Secret `NODE.node-password.rke2` (or `.k3s`) in kube-system.",
    retry: "after-fix",
    signs: [
      { cues: ["Node password rejected", "node password validation failed"], unless: /deferred|not ready yet/i },
      { cues: ["unable to verify hash for node", "unable to verify password for node"], with: /does not match/ },
    ],
  },
  {
    kind: "ingress-controller-changed",
    summary:
      "A bundled ingress chart is being removed, because the ingress-controller setting was changed or differs between servers",
    fix: "Give every server the same ingress-controller, namely the one that the cluster was running, and restart them. Switch controllers separately, by RKE2's migration guide.",
    retry: "after-fix",
    names: { chart: [/helm chart (?:for )?([\w./-]{1,200})/] },
    normalIfBrief: true,
    signs: [{ cues: ["waiting for delete of helm chart"], with: /traefik|ingress/, passing: true }],
    recovery: [{ cues: ["Uninstalled HelmChart using Job"], with: /traefik|ingress/ }],
  },
];
