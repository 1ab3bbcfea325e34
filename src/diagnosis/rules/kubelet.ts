import { type Rule, type Sign, STALLS } from "../rule.ts";

/** The kubelet's own words. systemd says much the same of a kubelet that dies a second later. */
export const KUBELET_STARTED: Sign = { cues: ["Started kubelet"], with: /\] "?Started kubelet|"msg":"Started kubelet/ };

export const KUBELET_RULES: Rule[] = [
  {
    kind: "swap-on",
    summary: "Swap is on, and the kubelet is set to refuse that",
    fix: "Run `swapoff -a` and disable the swap entry in /etc/fstab or its systemd unit. To keep swap, set `failSwapOn: false` in the kubelet's config.",
    retry: "after-fix",
    signs: [{ cues: ["with swap on is not supported", "[ERROR Swap]"], unless: /\[WARNING/ }],
  },
  {
    kind: "cgroup-v1-refused",
    summary: "The node uses cgroup v1, which the kubelet refuses by default from 1.35",
    fix: "Boot the node with `systemd.unified_cgroup_hierarchy=1`. As a stopgap, set `failCgroupV1: false` in the kubelet's config (with kubeadm: in the kubelet-config ConfigMap, and ignore the SystemVerification check).",
    retry: "after-fix",
    signs: [
      { cues: ["not run on a host using cgroup v1"] },
      { cues: ["cgroups v1 support", "cgroup v1 support"], with: /\[ERROR |command failed|level=fatal/ },
    ],
  },
  {
    kind: "cgroup-driver-mismatch",
    summary: "The kubelet and the container runtime use different cgroup drivers",
    fix: "Give both the same driver, which on a systemd host is systemd: `cgroupDriver: systemd` for the kubelet, and `SystemdCgroup = true` for containerd or `native.cgroupdriver=systemd` for Docker. Drain the node first.",
    retry: "after-fix",
    signs: [
      { cues: ["cgroup driver"], with: /is different from|(?:does not|doesn't) match/ },
      { cues: ["expected cgroupsPath to be of format", "did not receive slice as parent"] },
      { cues: ["systemd slice passed to cgroupfs", "cgroupfs manager conmon cgroup", "should be a valid slice"] },
      { cues: ["invalid cgroup configuration", "cgroupfs manager received"], with: /slice/ },
    ],
  },
  {
    kind: "kubelet-checkpoint-corrupt",
    summary: "The kubelet cannot use the state file that it saved before",
    fix: "Drain the node, delete the state file that the message names (such as /var/lib/kubelet/cpu_manager_state or memory_manager_state) and restart the kubelet.",
    retry: "after-fix",
    names: { file: [/(\/var\/lib\/[\w/.-]{1,120}_(?:state|checkpoint))/] },
    signs: [
      { cues: ["could not restore state from checkpoint", "could not initialize checkpoint manager"] },
      { cues: ["drain this node and delete the", "drain node and remove policy state file"] },
      { cues: ["drain the node and remove policy state file", "differs from state checkpoint policy"] },
      { cues: ["expected machine state is different from the real one"] },
      { cues: ["checkpoint is corrupted"], with: /kubelet|manager|panic/i, unless: /\bW\d{4} |Continue after/ },
    ],
  },
  {
    kind: "kubelet-config-invalid",
    summary: "The kubelet cannot load or validate its config file",
    fix: "Correct the setting that the message names in /var/lib/kubelet/config.yaml and in the kubelet-config ConfigMap, or put the file back if it is missing, then restart the kubelet.",
    retry: "after-fix",
    explains: STALLS,
    signs: [
      // A node that has not joined yet has no such file, and its kubelet restarts until it does.
      {
        cues: ["failed to load kubelet config file", "failed to read kubelet config file"],
        with: /no such file/,
        passing: true,
      },
      { cues: ["failed to load kubelet config file"], unless: /no such file/ },
      { cues: ["failed to validate kubelet configuration", "failed to merge kubelet configs"] },
      { cues: ["invalid kubelet configuration", "failed to walk through kubelet dropin directory"] },
      {
        cues: ["invalid configuration: "],
        with: /kubelet(?:\[\d+\])?:|\(--[\w-]{1,60}\)/,
        unless: /no configuration has|no server found|unable to read|\bW\d{4} /,
      },
    ],
    recovery: [KUBELET_STARTED],
  },
  {
    kind: "kubelet-newer-than-apiserver",
    summary: "The kubelet cannot list Services, most likely because it talks to an API server older than itself",
    fix: "Upgrade every API server before any kubelet, or put this kubelet back to the API server's minor. If the versions already agree, check that the node reaches the API server.",
    retry: "after-fix",
    explains: ["cni-not-initialized", "control-plane-not-ready", "health-check-job-timeout"],
    signs: [
      { cues: ["field label not supported: spec.clusterIP", "is not a known field selector"], with: /spec\.clusterIP/ },
      { cues: ["services have not yet been read at least once"], passing: true },
    ],
    normalIfBrief: true,
    recovery: [{ cues: ["Caches populated"], with: /v1\.Service\b/ }, { cues: ["Started container"] }],
  },
];
