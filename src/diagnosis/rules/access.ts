import { type Rule, STALLS } from "../rule.ts";

const WEBHOOK = { webhook: [/webhook "([\w.-]{1,200})"/] };
const WEBHOOK_FAILED = ["failed calling webhook", "failed calling admission webhook"];
const FAILS_OPEN = /failing open/i;

export const ACCESS_RULES: Rule[] = [
  {
    kind: "certificate-expired",
    summary: "A certificate has expired, or a node's clock is wrong",
    fix: "Check the clock, then `kubeadm certs check-expiration`. Renew with `kubeadm certs renew all`, restart the control plane's static pods and copy admin.conf anew. RKE2 and k3s renew theirs when restarted.",
    retry: "after-fix",
    explains: [...STALLS, "etcd-quorum-lost"],
    normalIfBrief: true,
    signs: [
      // The API server and etcd log this for any stray client with an old certificate, and carry on.
      {
        cues: ["certificate has expired"],
        with: /Unable to authenticate the request|rejected connection|handshake error/,
        passing: true,
      },
      { cues: ["certificate has expired"], unless: /webhook|pull|resolve reference/i },
      {
        cues: ["client certificate"],
        with: /bootstrap client certificate.{0,80} is expired|client certificate (?:has|is) expired/i,
      },
      { cues: ["tls: expired certificate"], passing: true },
    ],
  },
  {
    kind: "admin-conf-forbidden",
    summary: "admin.conf is refused: from 1.29 its rights come from the kubeadm:cluster-admins binding",
    fix: "With /etc/kubernetes/super-admin.conf, run `kubectl create clusterrolebinding kubeadm:cluster-admins --clusterrole=cluster-admin --group=kubeadm:cluster-admins`. What must run before that binding exists, such as kube-vip, needs super-admin.conf until then.",
    retry: "after-fix",
    explains: STALLS,
    normalIfBrief: true,
    signs: [
      {
        cues: ["kubernetes-admin"],
        with: /User "{0,2}kubernetes-admin"{0,2} cannot|user=kubernetes-admin, verb/,
        also: /FATAL|error execution phase|Error from server/,
      },
      {
        cues: ["kubernetes-admin"],
        with: /User "{0,2}kubernetes-admin"{0,2} cannot/,
        unless: /\bI\d{4} /,
        passing: true,
      },
    ],
    recovery: [{ cues: ["successfully acquired lease", "[upgrade] SUCCESS", "[upgrade/successful]"] }],
  },
  {
    kind: "admission-webhook-down",
    summary: "An admission webhook does not answer, and the API server refuses the writes that it guards",
    fix: "Get the webhook's pods running and reachable from the API servers, with a valid certificate. If they cannot start until this write succeeds, set its failurePolicy to Ignore for now.",
    retry: "may-help",
    names: WEBHOOK,
    explains: [...STALLS, "pdb-blocks-drain", "pod-stuck-terminating"],
    normalIfBrief: true,
    signs: [
      {
        cues: WEBHOOK_FAILED,
        with: /level=fatal|FATA|FAILED|\[ERROR |Error from server|error execution phase|error when evicting|panic:/,
        unless: FAILS_OPEN,
      },
      // The API server logs a second line without the words for a webhook that fails open.
      {
        cues: WEBHOOK_FAILED,
        unless: /failing open|^(?!.*failing closed).*(?:dispatcher\.go|Unhandled Error" err="failed calling)/i,
        passing: true,
      },
    ],
  },
];
