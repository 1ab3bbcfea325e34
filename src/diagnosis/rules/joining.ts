import type { Rule } from "../rule.ts";

export const JOIN_RULES: Rule[] = [
  {
    kind: "control-plane-endpoint-unreachable",
    summary: "A joining node cannot reach the control plane at the address that it was given",
    fix: "Check that the address (server in config.yaml, or the Cluster's controlPlaneEndpoint) leads to a running server on port 6443, and 9345 for RKE2. It should be a load balancer or virtual IP, not a machine that gets replaced.",
    retry: "after-fix",
    normalIfBrief: true,
    // A machine that cannot join has no Node, and Cluster API then says that it waits for a providerID.
    explains: ["provider-id-missing"],
    signs: [
      { cues: ["failed to get CA certs"], with: /level=fatal|FATA\[/, unless: /x509/ },
      { cues: ["failed to get CA certs"], unless: /x509/, passing: true },
      { cues: ["The control-plane endpoint"], with: /endpoint \S{1,253} does not answer/ },
      { cues: ["validate the identity of the API Server"], with: /dial tcp|Client\.Timeout|no route to host/ },
    ],
    recovery: [{ cues: ["agent is up and running", "Running kubelet --", "is up and running"] }],
  },
  {
    kind: "provider-id-missing",
    summary: "A Node has no providerID, so Cluster API cannot match it to its Machine",
    fix: "Have something set it: take cloudController out of disableComponents, run the infrastructure's cloud controller manager, or pass provider-id to the kubelet. With cloudController disabled, the RKE2 provider must be 0.3.0 or later.",
    retry: "after-fix",
    normalIfBrief: true,
    signs: [
      {
        cues: ["ProviderID", "provider ID"],
        with: /(?:with matching|to report|(?:has|have|with) no|(?:does not|doesn't) have(?: an?| a valid)?|without(?: an?)?|missing|empty) (?:spec\.)?provider ?ID|provider ?ID (?:is )?(?:not (?:yet )?set|empty|missing)|Waiting for a Node with spec\.providerID|no matching Node|cannot find node with/i,
        passing: true,
      },
    ],
    recovery: [{ cues: ["Set Machine's NodeRef", "Kubernetes node is now available", "SuccessfulSetNodeRef"] }],
  },
];
