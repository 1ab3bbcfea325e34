/** Manifests and commands that plant one fault each. */

export const deployment = (name, podSpec = {}) =>
  JSON.stringify({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, labels: { planted: "yes" } },
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { ...SLEEPER, ...podSpec } },
    },
  });

const SLEEPER = {
  terminationGracePeriodSeconds: 1,
  containers: [{ name: "main", image: "registry.k8s.io/busybox:1", command: ["busybox", "sleep", "86400"] }],
};

export const barePod = (name) =>
  JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata: { name, labels: { planted: "yes" } }, spec: SLEEPER });

export const budget = (name, app, maxUnavailable) =>
  JSON.stringify({
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name, labels: { planted: "yes" } },
    spec: { maxUnavailable, selector: { matchLabels: { app } } },
  });

/** Fails closed, and its Service does not exist. */
export const deadWebhook = (group, resource) =>
  JSON.stringify({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingWebhookConfiguration",
    metadata: { name: "policy", labels: { planted: "yes" } },
    webhooks: [
      {
        name: "policy.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        failurePolicy: "Fail",
        clientConfig: { service: { namespace: "default", name: "policy" } },
        rules: [{ apiGroups: [group], apiVersions: ["v1"], operations: ["CREATE"], resources: [resource] }],
      },
    ],
  });

export const removePlanted = (cluster) =>
  cluster.kubectl("delete", "validatingwebhookconfigurations,pdb,deployments,pods,secrets", "-l", "planted=yes");

export const kubeletArgs = (args) => `echo 'KUBELET_EXTRA_ARGS=${args}' >/etc/default/kubelet`;

/** 1.29 knows this gate, and 1.30 does not. */
export const REMOVED_GATE = "--feature-gates=KubeletPodResources=true";

/** Nothing listens on the hub's port 9. */
export const SILENCE_REGISTRY = "sed -i 's/:8080/:9/' /etc/containerd/certs.d/registry.k8s.io/hosts.toml";
export const MEND_REGISTRY = "sed -i 's/:9/:8080/' /etc/containerd/certs.d/registry.k8s.io/hosts.toml";
