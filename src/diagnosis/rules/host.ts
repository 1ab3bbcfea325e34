import type { Rule } from "../rule.ts";

export const HOST_RULES: Rule[] = [
  {
    kind: "disk-full",
    summary: "A filesystem on the node is out of space or inodes",
    fix: "Find it with `df -h` and `df -i`, and free or add space. Unused images, old journals and kubeadm's backups in /etc/kubernetes/tmp are the usual weight.",
    retry: "after-fix",
    names: { under: [/(?:write|mkdir|open|writing(?: to)?|free space in) '?((?:\/[\w-]{1,40}){1,3})/] },
    signs: [
      // The kernel gives the same error when inotify watches, cgroups or keyrings run out.
      {
        cues: ["no space left on device", "disk quota exceeded"],
        unless: /inotify|watch(?:er|ing)?\b|\/sys\/fs\/cgroup|session key|keyring/i,
      },
      { cues: ["have enough free space in", "more space needed on the", "database or disk is full"] },
      { cues: ["installing package"], with: /needs \d+\w{1,2} (?:more space )?on the/ },
      {
        cues: ["low on resource: ephemeral-storage", "kubelet has disk pressure", "condition: [DiskPressure]"],
        passing: true,
      },
    ],
    recovery: [{ cues: ["status is now: NodeHasNoDiskPressure"] }],
  },
  {
    kind: "checksum-mismatch",
    summary: "A downloaded file does not match its published checksum",
    fix: "Retry, which downloads it again. If it fails again, do not install the file: the mirror or a proxy is serving something other than the release.",
    retry: "may-help",
    names: { file: [/([\w./+-]{1,120}): FAILED\s*$/] },
    signs: [
      { cues: [": FAILED"], with: /\S: FAILED\s*$/, near: /sha\d{1,3}sum|checksum/i },
      { cues: ["computed checksum"], with: /did NOT match/ },
      { cues: ["sha256 does not match", "Hash Sum mismatch"] },
      { cues: ["The checksum for"], with: /did not match/ },
    ],
  },
  {
    kind: "exec-format-error",
    summary: "A program cannot run on this node: it is built for another CPU architecture, or the file is damaged",
    fix: "Compare `uname -m` with the architecture of the binary or image, and use a release built for this node. If they agree, the file is truncated: remove it or its image and fetch it again.",
    retry: "after-fix",
    names: {
      program: [/exec (\/[\w./-]{1,120}): exec format/i, /(\/[\w./-]{1,120}): (?:cannot execute|exec format)/i],
    },
    signs: [{ cues: ["exec format error", "cannot execute binary file"], unless: /modprobe|insmod|could not insert/ }],
  },
];
