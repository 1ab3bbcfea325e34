import { type Rule, type Sign, STALLS } from "../rule.ts";

const PULL_FAILED = [
  "failed to pull",
  "error pulling image",
  "trying to pull repository",
  "pulling image: ",
  "pulling image failed",
  "PullImage",
  "ErrImagePull",
  "ImagePullBackOff",
  "failed to resolve reference",
  "failed to resolve image",
  "failed to get sandbox image",
  "response from daemon: Get",
  "response from daemon: Head",
  "response from daemon: manifest",
  "response from daemon: pull access",
  "response from daemon: unauthorized",
  "pinging container registry",
  "pinging docker registry",
  "initializing source docker",
  "failed to get runtime image",
];
const NOT_A_PULL =
  /No such container|content digest|helm pull|network \S{1,80} not found|plugin \S{1,80} not found|\[WARNING ImagePull/i;
const GAVE_UP = /\[ERROR ImagePull\]|level=fatal|FATA\[|^ctr: |^failed to pull image|error execution phase/;
const PAST_PULLING = /\[upgrade\/(?:apply|staticpods|etcd|control-plane)\]|failed to pull/;
const IMAGE = {
  image: [
    /(?:[Ii]mage|reference|Pulled|manifest for|access denied for)[ =]"?((?=[\w.-]{1,100}[:/@])[\w./:@-]{2,200}\w)/,
    /"[Ii]mage":"([\w./:@-]{2,200}\w)/,
  ],
};
/** An application that cannot be pulled holds up neither a node nor the control plane. */
const SYSTEM_IMAGE = /kube-|etcd|pause|coredns|calico|cilium|flannel|canal|weave|cni|hardened-|rke2-/;
const PULLED: Sign[] = [
  { cues: ["Successfully pulled image", "returns image reference", "images] Pulled", "Pulled image"] },
];

/** A command that fails on a pull has given up, while a kubelet tries again. */
const pullFails = (reason: RegExp): Sign[] => [
  { cues: PULL_FAILED, with: reason, also: GAVE_UP, unless: NOT_A_PULL },
  { cues: PULL_FAILED, with: reason, unless: NOT_A_PULL, passing: true },
];

export const IMAGE_RULES: Rule[] = [
  {
    kind: "image-name-mismatch",
    summary:
      "The node holds the images under sealos.hub names, while kubeadm pulls them from a registry that it cannot reach",
    fix: "On every node, tag each sealos.hub:5000 image with the name that `kubeadm config images list` prints (`ctr -n k8s.io images tag`), or set imageRepository to sealos.hub:5000 in the kubeadm-config ConfigMap.",
    retry: "after-fix",
    names: IMAGE,
    explains: ["image-registry-unreachable"],
    signs: [
      { cues: ["signal: killed"], after: ["sealos.hub", "Pulling images required"], notNear: PAST_PULLING },
      {
        cues: ["signal: killed", "deadline exceeded", "timed out"],
        after: ["sealos.hub"],
        near: /\/prepull\]|beforehand using/,
        notNear: PAST_PULLING,
      },
      {
        cues: ["failed to pull"],
        after: ["sealos.hub"],
        with: /image "?(?:registry\.k8s\.io|k8s\.gcr\.io)\/(?:kube-|etcd|coredns|pause)/,
      },
    ],
  },
  {
    kind: "embedded-registry-down",
    summary: "sealos's embedded registry does not answer this node",
    fix: "Run `systemctl status registry` on the registry's host, which is the first master unless the Clusterfile names another, and check the registry's line in this node's /etc/hosts.",
    retry: "may-help",
    names: { registry: [/does not answer at ([\w.-]{1,200}:\d{1,5})/] },
    signs: [{ cues: ["embedded registry does not answer"] }],
  },
  {
    kind: "image-pull-auth",
    summary: "The registry refuses to hand out an image without valid credentials",
    fix: "Check the image's name, since some registries answer so for one that does not exist. Then give the node credentials in the runtime's registry config (registries.yaml on RKE2 and k3s); static pods cannot use pull secrets.",
    retry: "after-fix",
    names: IMAGE,
    explains: STALLS,
    explainsIf: SYSTEM_IMAGE,
    signs: pullFails(
      /no basic auth credentials|unauthorized|not authorized|Status 40[13]|authentication required|authorization failed|access denied|denied: |403 Forbidden|insufficient_scope|invalid username\/password|failed to authorize.{0,400}40[13]/i,
    ),
    recovery: PULLED,
  },
  {
    kind: "image-not-found",
    summary: "The registry has no image of that name and tag for this node",
    fix: "Correct the repository or tag (kubeadm's imageRepository, and dns.imageRepository for CoreDNS), or push the image to the registry under exactly that name.",
    retry: "after-fix",
    names: IMAGE,
    explains: STALLS,
    explainsIf: SYSTEM_IMAGE,
    signs: pullFails(
      /(?<!executable file |command )not found|code = NotFound|manifest unknown|name unknown|no match for platform|no matching manifest|no image found in/i,
    ),
    recovery: PULLED,
  },
  {
    kind: "image-registry-unreachable",
    summary: "The node cannot get an answer from the image registry",
    fix: "Check DNS, the route, the registry's certificate and the container runtime's own proxy settings on that node. Otherwise use a mirror that it reaches, or load the images beforehand.",
    retry: "may-help",
    names: IMAGE,
    explains: STALLS,
    explainsIf: SYSTEM_IMAGE,
    signs: pullFails(
      /i\/o timeout|dial tcp|no such host|server misbehaving|name resolution|network is unreachable|connection reset|handshake timeout|Client\.Timeout|request canceled|deadline exceeded|DeadlineExceeded|proxyconnect|\b50[234] [A-Z]|Service Unavailable|Bad Gateway|429 Too Many|toomanyrequests|x509: |HTTP response to HTTPS|": (?:unexpected )?EOF/i,
    ),
    recovery: PULLED,
  },
];
