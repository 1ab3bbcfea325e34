import { type Rule, STALLS } from "../rule.ts";
import { KUBELET_STARTED } from "./kubelet.ts";

const NO_ANSWER = /connection refused|no such file|deadline exceeded|daemon running/;

export const RUNTIME_RULES: Rule[] = [
  {
    kind: "containerd-config-invalid",
    summary: "containerd cannot load its configuration",
    fix: "Correct the key that the message names in /etc/containerd/config.toml (on RKE2 and k3s, in the config.toml.tmpl or config-v3.toml.tmpl that generates it), check it with `containerd config dump`, and restart.",
    retry: "after-fix",
    signs: [
      { cues: ["failed to load TOML", "failed to unmarshal TOML"], unless: /hosts\.toml/ },
      { cues: ["invalid plugin config"], near: /containerd|\bcri\b/ },
      { cues: ["invalid cri image config", "invalid disabled plugin URI", "invalid plugin key URI"] },
      { cues: ["invalid required plugin URI", "cannot be set when `config_path` is provided"] },
      { cues: ["containerd: "], with: /containerd: (?:toml: |Near line \d|.{0,80}config version)/ },
      { cues: ["no corresponding runtime configured in"] },
    ],
  },
  {
    kind: "cri-v1-not-implemented",
    summary: "The container runtime does not serve the CRI version that is asked of it",
    fix: "Make sure that `cri` is not among `disabled_plugins` in /etc/containerd/config.toml and that containerd is 1.6 or later (cri-dockerd 0.3 or later), then restart the runtime and the kubelet.",
    retry: "after-fix",
    signs: [
      { cues: ["unknown service runtime.v1"], unless: /falling back/i },
      { cues: ["API is not implemented for endpoint"] },
    ],
  },
  {
    kind: "stale-dockershim-socket",
    summary: "The node is still set to use the dockershim socket, which is gone from 1.24",
    fix: "Install containerd or cri-dockerd, and put its socket in the node's kubeadm.alpha.kubernetes.io/cri-socket annotation, the kubelet's --container-runtime-endpoint and /etc/crictl.yaml.",
    retry: "after-fix",
    signs: [
      {
        cues: ["dockershim.sock"],
        with: /\[ERROR |level=fatal|FATA\[|command failed|failed to run Kubelet/i,
        unless: /using default endpoints/,
      },
      { cues: ["docker is required for container runtime"] },
      // With no endpoint set, crictl tries dockershim and complains before it finds the runtime that is there.
      { cues: ["dockershim.sock"], with: NO_ANSWER, notNear: /using default endpoints/, passing: true },
    ],
    recovery: [KUBELET_STARTED],
  },
  {
    kind: "container-runtime-down",
    summary: "The container runtime is not running or does not answer",
    fix: "Read why it stopped with `journalctl -u containerd` (or crio), start it, and check that the kubelet's runtime endpoint is its socket.",
    retry: "after-fix",
    symptom: true,
    explains: STALLS,
    normalIfBrief: true,
    signs: [
      { cues: ["container runtime is not running", "[ERROR CRI]"], unless: /\[WARNING/ },
      {
        cues: ["could not connect to the container runtime", "failed to create new CRI runtime service"],
        unless: /\[WARNING|\bW\d{4} /,
      },
      {
        cues: ["Failed to start containerd", "Job for containerd.service failed", "Job for crio.service failed"],
        unless: /Failed to start containerd task/i,
      },
      // The kubelet's last words, whatever its socket is called.
      { cues: ["validate service connection"], with: NO_ANSWER },
      { cues: ["containerd exited"], with: /exit status [1-9]/ },
      { cues: ["container runtime is down", "containerd.service: Failed with result"], passing: true },
      {
        cues: ["containerd.sock", "crio.sock", "cri-dockerd.sock", "docker.sock", "image-cri-shim.sock"],
        with: NO_ANSWER,
        unless: /Waiting for containerd|factory|level=info|\bI\d{4} /,
        passing: true,
      },
    ],
    recovery: [
      { cues: ["containerd successfully booted", "containerd is now running", "Container runtime initialized"] },
    ],
  },
  {
    kind: "cni-not-initialized",
    summary: "The node has no working pod network, because no CNI configuration has been loaded",
    fix: "Find out why the network plugin's pod is not running on this node (its events and logs), and check that it has written a file to /etc/cni/net.d.",
    retry: "may-help",
    symptom: true,
    explains: ["control-plane-not-ready", "health-check-job-timeout"],
    normalIfBrief: true,
    signs: [
      {
        cues: ["cni plugin not initialized", "cni config uninitialized", "NetworkPluginNotReady", "NetworkReady=false"],
        unless: /during init|level=info|failed to reload cni/,
        passing: true,
      },
      { cues: ["No CNI configuration file in", "no networks found in /etc/cni"], passing: true },
    ],
    recovery: [
      { cues: ["just became ready", "status is now: NodeReady", "kubelet is posting ready status"] },
      { cues: ["Recording event message"], with: /"NodeReady"/ },
    ],
  },
];
