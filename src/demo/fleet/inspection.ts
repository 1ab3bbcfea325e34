import { z } from "zod";
import { isHealthyMember } from "./control-plane.ts";
import type { Answer } from "./queries.ts";

/** What only the checks and dry starts ask. A simulated node keeps good time, and has no certificates or hand edits. */
export const INSPECTION: Record<string, Answer> = {
  condition: (_, __, { time }) => ({
    now: time.now,
    swaps: "",
    cgroupV2: true,
    containerd: "v1.7.24",
    runtimeError: "",
    configError: "",
    systemdCgroup: "",
    socketExists: true,
  }),
  "image-answers": () => ({ unasked: "", errors: "" }),
  repository: () => ({ urls: "https://pkgs.example.com/core:/stable:/v1.29/deb/", error: "" }),
  certificates: () => ({ certificates: "" }),
  manifests: (_, { version }) => ({ kubeadm: z.string().parse(version), present: "", generated: "" }),
  "etcd-condition": (_, __, world) => ({
    members: world.members
      .map((name) => world.machines.get(name))
      .map(
        (member) =>
          `https://${member?.address}:2379 is ${member && isHealthyMember(world, member) ? "" : "un"}healthy: `,
      )
      .join("\n"),
    alarms: "",
    statuses: "",
    quota: "",
  }),
  "dry-start-gaps": ({ directories }, { directory }) => ({
    gaps: directories.has(z.string().parse(directory)) ? "" : undefined,
  }),
};
