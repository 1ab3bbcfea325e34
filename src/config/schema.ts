import type { z } from "zod";
import { capiSection } from "./capi.ts";
import { KUBERNETES_RELEASES } from "./config.ts";
import { type DataFile, readDataFile } from "./data-file.ts";
import { after, checkFleet, clusterName, rings } from "./fleet.ts";
import * as rollout from "./rollout.ts";
import { list, named, type Problem, section, value } from "./shapes.ts";
import * as values from "./values.ts";
import { freeze, weeklyWindow } from "./window.ts";

const MAX_CLUSTERS = 500;

const nodeName = values.matching(/^[a-z\d][a-z\d.-]{0,252}$/, "a node's name as kubectl get nodes shows it");
const addresses = list(values.address, "a list of addresses", 100);
const people = list(values.person, "a list of Slack user or group IDs", 200).transform((ids) => [...new Set(ids)]);

const freezes = list(freeze, "a list of freezes", 400).default([]);
/** The URL is a secret, and so is not written in the file. */
const paging = section({ urlEnv: values.variableName }).optional();

const ssh = (origin: values.Origin) =>
  section({
    user: values.user.optional(),
    port: values.port.optional(),
    identityFile: values.localPath(origin).optional(),
    passphraseEnv: values.variableName.optional(),
    knownHosts: values.localPath(origin).optional(),
    jump: values.jump.optional(),
    transport: values.oneOf(["ssh2", "openssh"]).optional(),
  });

const node = section({
  address: values.host.optional(),
  port: values.port.optional(),
  user: values.user.optional(),
  skip: values.flag.default(false),
});

/** Each file is read once, however many clusters name it. */
function dataFileList(origin: values.Origin) {
  const read = new Map<string, DataFile | Problem>();
  const file = value("a path", (typed) => {
    const path = values.readPath(typed, origin);
    if (typeof path !== "string") return path;
    if (!read.has(path)) read.set(path, readDataFile(path));
    return read.get(path);
  });
  return list(file, "a list of paths", 20).default([]);
}

const cluster = (origin: values.Origin, dataFiles: ReturnType<typeof dataFileList>) =>
  section({
    channel: values.channel.optional(),
    hosts: addresses.default([]),
    distribution: values.oneOf(["kubeadm", "sealos", "rke2", "k3s", "capi"]).optional(),
    kubeconfig: values.localPath(origin).optional(),
    ssh: ssh(origin),
    nodes: named(nodeName, node, "a section for each node, under its name").default({}),
    approvers: people.refine((ids) => ids.length > 0, "This needs at least one Slack user or group ID."),
    approvals: values.integer(1, 10).default(1),
    selfApprove: values.flag.default(false),
    requesters: people.optional(),
    breakGlass: values.flag.optional(),
    windows: list(weeklyWindow, "a list of windows", 50).default([]),
    freezes,
    after: after.optional(),
    notify: people.default([]),
    nudgeAfter: values.duration.prefault("2h"),
    remindBefore: values.duration.prefault("30m"),
    paging,
    releases: values.releases(origin).default({ url: KUBERNETES_RELEASES }),
    maxUnavailable: values.maxUnavailable.prefault("20%"),
    drainTimeout: values.duration.prefault("10m"),
    deleteBarePods: values.flag.default(false),
    pools: rollout.pools,
    canary: rollout.canary,
    skipLabel: rollout.labelName.default("upkeel/skip"),
    drain: values.oneOf(["always", "minor-only"]).default("always"),
    hooks: rollout.hooks,
    capi: capiSection.optional(),
    patches: values.nodePath.optional(),
    keepBackups: values.integer(1, 100).default(3),
    etcd: section({ hosts: addresses.default([]) }),
    dataFiles,
  }).superRefine(checkCluster);

interface Access {
  hosts: unknown[];
  kubeconfig?: string;
  approvers: string[];
  approvals: number;
  selfApprove: boolean;
  requesters?: string[];
}

function checkCluster(cluster: Access, context: z.RefinementCtx): void {
  if (context.issues.length > 0) return;
  const { approvers, approvals, requesters } = cluster;
  const refuse = (key: string, message: string) => context.addIssue({ code: "custom", path: [key], message });
  if (cluster.hosts.length === 0 && !cluster.kubeconfig) {
    refuse("hosts", "This needs the address of a control-plane node, unless the cluster has a kubeconfig.");
  }
  if ("requesters" in cluster && !requesters) {
    refuse("requesters", "This is empty. Write [] for approvers only, or remove it to let the whole channel ask.");
  }
  // How many people a group has is known only to Slack.
  if (approvers.some((id) => id.startsWith("S"))) return;
  const never = `${approvals} can never be reached with ${approvers.length} under approvers`;
  if (approvals > approvers.length) {
    refuse("approvals", `${never}. Add approvers, or lower it to ${approvers.length}.`);
  } else if (
    approvals === approvers.length &&
    !cluster.selfApprove &&
    requesters?.every((id) => approvers.includes(id))
  ) {
    refuse(
      "approvals",
      `${never}, since one of them is always the requester. Add an approver, or set selfApprove: true.`,
    );
  }
}

/** upkeel.yaml as it is written: shared settings are not yet copied into the clusters. */
export function fileSchema(origin: values.Origin) {
  const dataFiles = dataFileList(origin);
  const clusters = named(clusterName, cluster(origin, dataFiles), "a section for each cluster, under its name");
  return section({
    slack: section({ channel: values.channel, command: values.command.default("/upgrade") }),
    ssh: ssh(origin),
    breakGlass: values.flag.default(true),
    dataFiles,
    freezes,
    paging,
    http: section({ listen: values.listen.optional() }),
    clusters: clusters.superRefine(checkNames),
    groups: named(clusterName, rings, "a list of rings for each group, under its name").default({}),
  }).superRefine(checkFleet);
}

function checkNames(clusters: Record<string, unknown>, context: z.RefinementCtx): void {
  const names = Object.keys(clusters);
  if (names.length === 0) context.addIssue("This needs at least one cluster.");
  if (names.length > MAX_CLUSTERS) context.addIssue(`${names.length} clusters are over the limit of ${MAX_CLUSTERS}.`);
  const seen = new Map<string, string>();
  for (const name of names) {
    const twin = seen.get(name.toLowerCase());
    const message = `This differs from "${twin}" only in case, and commands ignore case.`;
    if (twin) context.addIssue({ code: "custom", path: [name], message });
    seen.set(name.toLowerCase(), name);
  }
}

export type ConfigFile = z.output<ReturnType<typeof fileSchema>>;
