import type { Rule } from "../rule.ts";

export const HELM_RULES: Rule[] = [
  {
    kind: "helm-removed-api",
    summary: "A Helm release or manifest uses an API version that this Kubernetes no longer serves",
    fix: "Move to a chart that uses the current API. If the stored release is what holds the old one, rewrite it first with the helm mapkubeapis plugin.",
    retry: "after-fix",
    names: { kind: [/for kind "(\w{1,80})"/] },
    signs: [
      { cues: ["removed kubernetes api"] },
      // A missing kind in any other group is a CRD that is not installed yet.
      {
        cues: ["no matches for kind"],
        with: /in version "?(?:extensions|apps|batch|policy|autoscaling|(?:networking|rbac\.authorization|apiextensions|admissionregistration|apiregistration|scheduling|storage|certificates|coordination|discovery|events|node|flowcontrol\.apiserver|resource)\.k8s\.io)\/v\d(?:alpha|beta)/,
      },
      { cues: ["no matches for kind"], with: /current release manifest/ },
    ],
  },
  {
    kind: "helm-ownership-conflict",
    summary: "A chart wants to create an object that exists and does not belong to its release",
    fix: "Let the release adopt it, with the label app.kubernetes.io/managed-by=Helm and the annotations meta.helm.sh/release-name and meta.helm.sh/release-namespace. Delete it instead only if nothing depends on it.",
    retry: "after-fix",
    names: { object: [/(\b[A-Z]\w{1,60} "[\w.:-]{1,253}") in namespace/] },
    signs: [
      { cues: ["invalid ownership metadata", "cannot be imported into the current release"] },
      { cues: ["resource that already exists"], with: /rendered manifests/ },
    ],
  },
  {
    kind: "helm-release-pending",
    summary: "An interrupted Helm operation has left the release pending, which blocks the next one",
    fix: "Make sure that no Helm operation is still running. Then find the last deployed revision with `helm history` and return to it with `helm rollback`.",
    retry: "after-fix",
    signs: [
      { cues: ["another operation (install/upgrade/rollback) is in progress"] },
      {
        cues: ["pending-install", "pending-upgrade", "pending-rollback"],
        with: /^\s*STATUS: pending-|(?:stuck|is) in (?:a )?"?pending-/i,
        passing: true,
      },
    ],
    recovery: [{ cues: ["STATUS: deployed"] }],
  },
  {
    kind: "helm-chart-render-failed",
    summary: "A Helm chart cannot be rendered with the values that it is given",
    fix: "Change or remove the value that the message points at (on RKE2 and k3s, in the chart's HelmChartConfig), or move to a release in which the chart is repaired.",
    retry: "after-fix",
    names: { template: [/(?:template: |error (?:at|in|on) \(?)"?([\w./-]{1,200})/] },
    signs: [
      { cues: ["nil pointer evaluating", "error calling include", "error calling tpl"] },
      {
        cues: [
          "execution error at (",
          "parse error at (",
          "parse error in ",
          "render error in ",
          "YAML parse error on ",
        ],
        with: /templates\//,
      },
      { cues: ["template: "], with: /template: [\w./-]{1,200}\/templates\/[\w./-]{1,120}:\d/ },
      { cues: ["meet the specifications of the schema"] },
      { cues: ["Error: failed to parse", "FAILED: failed to parse"], with: /values[\w.-]{0,80}\.yaml/ },
    ],
  },
];
