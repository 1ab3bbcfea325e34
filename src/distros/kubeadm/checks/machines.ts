import semver from "semver";
import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { minorOf } from "../../../facts/version.ts";
import { formatDuration, MINUTE, SECOND } from "../../../runtime/clock.ts";
import { namesOf, readEach } from "../../rollout/subject.ts";
import { condition } from "../node/condition.ts";
import { configToCome } from "../own-settings.ts";
import type { Reached, Subject } from "./subject.ts";

const MB = 1024;

export const space: Check<Subject> = {
  about: "disk space",
  finds: {
    "disk-full":
      "A node has too little room for the staged files, images and backups, or they would bring it near the kubelet's eviction threshold (a warning).",
  },
  run({ basis, hops, staged, reached }) {
    // Staged and backed-up binaries; on a control-plane node also old and new images, snapshots and kubeadm's copies of etcd.
    const neededKb = ({ node, machine }: Reached): number =>
      (staged ? 250 : 500 * basis.rounds.length + 150 * hops.length) * MB +
      (node.controlPlane ? (staged ? 0 : 800 + 400 * hops.length) * MB + machine.etcdKb * (1 + 2 * hops.length) : 0);
    const full = reached
      .filter((one) => one.machine.freeKb < neededKb(one))
      .map(
        (one) =>
          `${one.node.name} (${Math.round(one.machine.freeKb / MB)} MB free, ${Math.round(neededKb(one) / MB)} MB needed)`,
      );
    const etcFull = reached.filter(({ machine }) => hops.length && machine.etcFreeKb < machine.etcdKb * hops.length);
    const tight = reached.filter(
      (one) => one.machine.freeKb >= neededKb(one) && one.machine.freeKb - neededKb(one) < 0.15 * one.machine.sizeKb,
    );
    const fix = "Free some space. /etc/kubernetes/tmp holds kubeadm's old backups, which it never prunes.";
    return [
      ...finding("disk-full", "blocker", full, (names) => ({
        summary: `/var/lib has too little room for the binaries, images and backups on ${names}.`,
        fix,
      })),
      ...finding("disk-full", "blocker", namesOf(etcFull), (names) => ({
        summary: `/etc/kubernetes has too little room for kubeadm's copy of etcd's data on ${names}.`,
        fix,
      })),
      ...finding("disk-full", "warning", namesOf(tight), (names) => ({
        summary: `The run leaves under 15% of the disk free on ${names}, where by default the kubelet removes images and may evict pods.`,
        fix,
      })),
    ];
  },
};

/** kubeadm dates a certificate five minutes back, so a clock further off than that makes it invalid elsewhere. */
const FAR_OFF = 5 * MINUTE;

export const machines: Check<Subject> = {
  about: "clocks, swap, cgroups and runtimes",
  finds: {
    "clock-skew": "A node's clock is more than 5 s from the bot's. A blocker beyond 5 minutes.",
    "swap-on": "Swap is on, and the kubelet is set to refuse it when it restarts.",
    "cgroup-v1-refused": "A node uses cgroup v1, and the target is 1.35 or later.",
    "kernel-unsupported":
      "A node's kernel is older than 4.19, and the run passes through 1.33, whose kubeadm refuses that.",
    "cgroup-driver-mismatch": "The kubelet and containerd are set to different cgroup drivers.",
    "container-runtime-down": "A node's container runtime does not answer.",
    "containerd-config-invalid": "containerd would not start again with its present config file.",
    "cri-v1-not-implemented": "containerd is older than 1.6, and the target speaks only CRI v1.",
    "stale-dockershim-socket": "The runtime socket that kubeadm has on record for a node does not exist.",
  },
  async run({ facts, basis, hops, reached, clock }) {
    const configs = new Map<string, Record<string, unknown>>();
    const { answers, gaps } = await readEach(this.about, reached, async ({ host, node, machine }) => {
      const asked = clock.now();
      const found = await host.read(condition(node.criSocket));
      const config = configs.get(machine.kubeletConfig) ?? configToCome(machine.kubeletConfig, facts.kubeletConfig);
      configs.set(machine.kubeletConfig, config);
      return { ...found, config, offMs: Math.max(asked - found.now, found.now - clock.now()) };
    });
    type Answer = (typeof answers)[number];
    const where = (test: (answer: Answer["answer"], one: Answer) => unknown): Answer[] =>
      answers.filter((one) => test(one.answer, one));
    const saying = (nodes: Answer[], text: (answer: Answer["answer"]) => string) =>
      nodes.map(({ node, answer }) => ({ name: node.name, text: `${node.name} (${text(answer)})` }));
    const hasFlag = ({ machine }: Answer, flag: string): boolean => machine.kubeletFlags.includes(flag);

    const off = where(({ offMs }) => offMs > 5 * SECOND);
    const swapping = where(
      ({ swaps, config }, one) => swaps.length && config.failSwapOn !== false && !hasFlag(one, "fail-swap-on"),
    );
    const mismatched = where(
      ({ systemdCgroup, config }, one) =>
        !hasFlag(one, "cgroup-driver") && systemdCgroup === String(config.cgroupDriver !== "systemd"),
    );
    const tooOld = where(
      ({ containerd }) => minorOf(basis.to) >= 26 && semver.lt(semver.coerce(containerd) ?? "9.0.0", "1.6.0"),
    );
    return [
      ...finding(
        "clock-skew",
        off.some(({ answer }) => answer.offMs > FAR_OFF) ? "judgement" : "warning",
        saying(off, ({ offMs }) => formatDuration(offMs)),
        (names) => ({
          summary: `The clock is off from the bot's on ${names}. Renewed certificates may not be valid yet elsewhere.`,
          fix: "Have chrony or systemd-timesyncd keep time on the nodes, and on the bot's machine.",
        }),
      ),
      ...finding(
        "swap-on",
        "judgement",
        saying(swapping, ({ swaps }) => swaps.join(" ")),
        (names) => ({
          summary: `Swap is on on ${names}, so the kubelet will refuse to start again.`,
          fix: "Run `swapoff -a` and take it out of /etc/fstab, or set `failSwapOn: false`.",
        }),
      ),
      ...finding(
        "cgroup-v1-refused",
        "judgement",
        namesOf(where(({ cgroupV2 }) => !cgroupV2 && minorOf(basis.to) >= 35)),
        (names) => ({
          summary: `${names}: on cgroup v1, which kubeadm and the kubelet refuse from 1.35.`,
          fix: "Boot the node with `systemd.unified_cgroup_hierarchy=1`.",
        }),
      ),
      ...finding(
        "kernel-unsupported",
        "judgement",
        saying(
          where(
            ({ kernel }) =>
              hops.some((hop) => minorOf(hop) === 33) && semver.lt(semver.coerce(kernel) ?? "9.0.0", "4.19.0"),
          ),
          ({ kernel }) => kernel,
        ),
        (names) => ({
          summary: `kubeadm 1.33 refuses the kernel of ${names}.`,
          fix: "Upgrade the kernel. Accepting this has kubeadm skip its SystemVerification check.",
        }),
      ),
      ...finding("cgroup-driver-mismatch", "warning", namesOf(mismatched), (names) => ({
        summary: `The kubelet's cgroupDriver and containerd's SystemdCgroup disagree on ${names}, which can crash pods once they restart.`,
        fix: "Set both to systemd.",
      })),
      ...finding(
        "stale-dockershim-socket",
        "blocker",
        where(({ socketExists }, { node }) => !socketExists && !node.criSocket?.includes("containerd")).map(
          ({ node }) => `${node.name} (${node.criSocket})`,
        ),
        (names) => ({
          summary: `The runtime socket that kubeadm has on record does not exist on ${names}, so it could pull no image.`,
          fix: "Correct the node's annotation kubeadm.alpha.kubernetes.io/cri-socket.",
        }),
      ),
      ...finding(
        "container-runtime-down",
        "judgement",
        saying(
          where(({ runtimeError }, { node }) => runtimeError && !node.criSocket?.includes("dockershim")),
          ({ runtimeError }) => runtimeError,
        ),
        (names) => ({
          summary: `The container runtime does not answer on ${names}.`,
          fix: "Start it, and read its journal if it does not stay up.",
        }),
      ),
      ...finding(
        "containerd-config-invalid",
        "warning",
        saying(
          where(({ configError }) => configError),
          ({ configError }) => configError,
        ),
        (names) => ({
          summary: `containerd would not start again on ${names}. The upgrade does not restart it, but a reboot does.`,
          fix: "Mend /etc/containerd/config.toml until `containerd config dump` accepts it.",
        }),
      ),
      ...finding(
        "cri-v1-not-implemented",
        "judgement",
        saying(tooOld, ({ containerd }) => containerd),
        (names) => ({
          summary: `containerd on ${names} does not speak CRI v1, the only one that the ${basis.to} kubelet knows.`,
          fix: "Upgrade containerd to 1.6 or later first.",
        }),
      ),
      ...gaps,
    ];
  },
};
