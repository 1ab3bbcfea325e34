import { z } from "zod";
import { USE_PROXY } from "../../../hosts/binaries.ts";
import type { Query } from "../../../hosts/host.ts";
import { imageTools } from "../../../hosts/images.ts";
import { type PackageManager, PER_MINOR, retarget, SOURCES } from "../../../hosts/packages.ts";
import { sh } from "../../../runtime/shell.ts";
import { etcdClient, MEMBERS_FIELD, membersField } from "./etcd.ts";
import { STATIC_PODS } from "./static-pods.ts";

/** Reads that only the checks before approval need. */

const rows = z.string().transform((text) => text.split("\n").filter(Boolean));

const conditionSchema = z.object({
  now: z.coerce.number(),
  kernel: z.string().default(""),
  swaps: rows,
  cgroupV2: z.stringbool(),
  /** Empty for another runtime. */
  containerd: z.string(),
  /** What the runtime's client said, if it got no answer. */
  runtimeError: z.string(),
  /** What containerd says of its config file, if it refuses it. */
  configError: z.string(),
  /** Empty when containerd's config does not say. */
  systemdCgroup: z.string(),
  socketExists: z.stringbool(),
});

export type Condition = z.infer<typeof conditionSchema>;

export const condition = (socket: string | undefined): Query<Condition> => ({
  kind: "condition",
  params: { socket },
  script: sh`${imageTools(socket)}
field now "$(date +%s%3N)"
field kernel "$(uname -r)"
field swaps "$(awk 'NR > 1 { print $1 }' /proc/swaps 2>/dev/null)"
field cgroupV2 "$([[ $(stat -fc %T /sys/fs/cgroup) == cgroup2fs ]] && echo true || echo false)"
socket=${(socket ?? "/run/containerd/containerd.sock").replace("unix://", "")}
field socketExists "$([[ -S $socket || -z ${socket ?? ""} ]] && echo true || echo false)"
version= dump= error= refusal=
if [[ $socket == *containerd* ]] && command -v containerd >/dev/null; then
  version=$(containerd --version | awk '{ print $3 }')
  dump=$(containerd config dump 2>&1) || refusal=$(echo "$dump" | tail -n 1)
  said=$(ctr -a "$socket" --connect-timeout 2s version 2>&1) || error=$(echo "$said" | tail -n 1)
elif command -v crictl >/dev/null; then
  said=$(cri --timeout 2s version 2>&1) || error=$(echo "$said" | tail -n 1)
fi
field containerd "$version"
field runtimeError "$error"
field configError "$refusal"
field systemdCgroup "$(echo "$dump" | sed -n 's/^ *SystemdCgroup = //p' | sort -u | paste -sd ' ')"`,
  schema: conditionSchema,
});

/**
 * Asks the registry for each image's manifest, as containerd would through its hosts directory, and stores nothing.
 * `unasked` says why that would not be a fair test on this node.
 */
export const imageAnswers = (
  images: readonly string[],
  socket: string | undefined,
): Query<{ unasked: string; errors: string[] }> => ({
  kind: "image-answers",
  params: { images },
  script: sh`${imageTools(socket)}
dump=$(containerd config dump 2>/dev/null)
hosts=$(echo "$dump" | sed -nE "s#^ *config_path = ['\"](/[^:'\"]*).*#\1#p" | head -n 1)
unasked=
if [[ -z $dump ]]; then unasked="its runtime is not containerd"
elif echo "$dump" | grep -qE 'registry\.(mirrors|configs|auths)\.'; then unasked="containerd has mirrors or logins that only a pull would use"; fi
field unasked "$unasked"
export $(systemctl show containerd -p Environment | cut -d= -f2- | tr ' ' '\n' | grep -iE '^(https?|no)_proxy=') LC_ALL=C
field errors "$([[ -n $unasked ]] || { for image in ${images}; do
  { has_image "$image" || said=$(timeout 3 ctr -n k8s.io content fetch-object \${hosts:+--hosts-dir "$hosts"} "$image" 2>&1 >/dev/null) ||
    echo "failed to resolve reference \"$image\": $(echo "$said" | grep '^ctr:' || echo 'dial tcp: i/o timeout')"; } &
done; wait; })"`,
  schema: z.object({ unasked: z.string(), errors: rows }),
});

/** The node's Kubernetes repositories, and what is wrong with the one that has this version. */
export const repository = (manager: PackageManager, version: string): Query<{ urls: string[]; error: string }> => ({
  kind: "repository",
  params: { manager, version },
  script: sh`${USE_PROXY}
urls=$(cat ${SOURCES[manager]} 2>/dev/null | grep -vE '^\s*(#|gpgkey)|cri-o' | grep -oE ${`https?://[^ ]*(${PER_MINOR}|kubernetes)[^ ]*`})
url=$(echo "$urls" | grep -E ${PER_MINOR} | head -n 1 | sed -E -e ${retarget(version)} -e 's#/*$##')
ask() { printf 'url = "%s"\n' "$url/$1" | curl -K - -fsSL -m 3 2>&1; }
error=
if [[ -z $url ]]; then :
elif [[ ${manager} == dnf ]]; then said=$(ask repodata/repomd.xml) || error=$said
elif ! said=$(ask Packages); then error=$said
elif ! echo "$said" | grep -F ${`Version: ${version.slice(1)}-`} >/dev/null; then error="it lists no such version"; fi
field urls "$urls"
field error "$error"`,
  schema: z.object({ urls: rows, error: z.string() }),
});

/** By path: the certificates of a node, without their keys. */
export const certificates: Query<{ path: string; pem: string }[]> = {
  kind: "certificates",
  params: {},
  script: sh`
field certificates "$(for file in /etc/kubernetes/pki/{,etcd/}*.crt /var/lib/kubelet/pki/kubelet-client-current.pem; do
  if [[ -f $file ]]; then echo "@$file"; sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "$file"; fi
done)"`,
  schema: z
    .object({ certificates: z.string() })
    .transform((fields) =>
      [...fields.certificates.matchAll(/^@(.*)\n([^@]*)/gm)].map(([, path = "", pem = ""]) => ({ path, pem })),
    ),
};

const statuses = z.array(
  z.object({ Endpoint: z.string(), Status: z.object({ version: z.string(), dbSize: z.number() }) }),
);

const etcdSchema = z.object({
  members: membersField,
  alarms: rows,
  statuses: z.string().transform((text) => statuses.parse(JSON.parse(text || "[]"))),
  /** Empty for etcd's default. */
  quota: z.string(),
});

/** Nothing is staged yet, so etcdctl is run from where it lies in etcd's own container. */
export const etcdCondition = (node: string): Query<z.infer<typeof etcdSchema>> => ({
  kind: "etcd-condition",
  params: {},
  script: sh`${STATIC_PODS}
tool=/proc/$(static_pid etcd ${node})/root/usr/local/bin/etcdctl
[[ -x $tool ]] || tool=$(type -P etcdctl) || { echo "no etcd pod runs here, and the node has no etcdctl" >&2; exit 1; }
${etcdClient(sh`"$tool"`)}${MEMBERS_FIELD}
ask() { etcdctl --dial-timeout 2s --command-timeout 2s "$@" 2>/dev/null; }
field alarms "$(ask alarm list)"
field statuses "$(ask endpoint status --cluster -w json | sed 's/^null$//')"
field quota "$(flag etcd quota-backend-bytes)"`,
  schema: etcdSchema,
});
