import { z } from "zod";
import type { Job, Query } from "../../../hosts/host.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { seal } from "../../../hosts/sealed.ts";
import { type Script, sh } from "../../../runtime/shell.ts";
import { STATIC_PODS } from "./static-pods.ts";

/** Shell: `etcdctl` as the API server's own client, so that stacked and external etcd are reached alike. Needs `flag`. */
export const etcdClient = (binary: string | Script): Script => sh`
export ETCDCTL_API=3
etcdctl() {
  ${binary} --endpoints "\${endpoints:-$(flag kube-apiserver etcd-servers)}" --cacert "$(flag kube-apiserver etcd-cafile)" \
    --cert "$(flag kube-apiserver etcd-certfile)" --key "$(flag kube-apiserver etcd-keyfile)" "$@"
}`;

/** Shell: the staged `etcdctl`, and `etcdutl`, which images before 3.6 may lack and whose work their etcdctl still does. */
export const etcdTools = ({ etcdTools: tools }: Layout): Script => sh`${STATIC_PODS}${etcdClient(`${tools}/etcdctl`)}
etcdutl() { if [[ -x ${tools}/etcdutl ]]; then ${tools}/etcdutl "$@"; else ${tools}/etcdctl "$@"; fi; }
members() { etcdctl member list | awk -F', ' '{ print $3 "=" $4 }' | sort; }`;

/** Takes the tools out of the running etcd's own image: nodes need not have them, and a restore cannot ask a pod. */
export const stageEtcdTools = (layout: Layout, node: string, restorable: boolean): Job => ({
  kind: "stage-etcd-tools",
  params: { directory: layout.etcdTools },
  script: sh`${STATIC_PODS}
mkdir -p ${layout.etcdTools}
cd ${layout.etcdTools}
pid=$(static_pid etcd ${node})
for tool in etcdctl etcdutl; do
  for path in /proc/\${pid:-none}/root/usr/{local/bin,bin}/$tool $(command -v $tool || true); do
    if [[ -f $path ]]; then cp -f "$path" $tool; break; fi
  done
done
if [[ ! -e etcdctl ]]; then
  echo "Found no etcdctl, in a running etcd pod or on this node. For external etcd, name its machines under etcd.hosts."
  exit 1
fi
chmod 755 etcd*
./etcdctl version
if ${String(restorable)} && [[ ! -e etcdutl ]] && ! ./etcdctl snapshot --help | grep -w restore >/dev/null; then
  echo "This etcd's image has no etcdutl, and its etcdctl cannot restore. Put that release's etcdutl in /usr/local/bin on the node."
  exit 1
fi
${seal(layout.etcdTools)}`,
});

export const findEtcdctl: Query<string> = {
  kind: "find-etcdctl",
  params: {},
  script: sh`
for path in $(command -v etcdctl) $(for pid in $(pgrep -x etcd); do echo /proc/$pid/root/usr/local/bin/etcdctl; done); do
  if [[ -f $path ]]; then field path "$path"; exit 0; fi
done
echo "found no etcdctl" >&2
exit 1`,
  schema: z.object({ path: z.string() }).transform(({ path }) => path),
};

/** The files of a snapshot's directory, in the order in which they are copied: the seal last. */
export const SNAPSHOT_FILES = ["etcd.db", "revision", "taken", "members", "keys", "SHA256SUMS"];

export function snapshotEtcd(layout: Layout, name: string): Job {
  const directory = layout.snapshot(name);
  return {
    kind: "snapshot",
    params: { directory, name },
    script: sh`${etcdTools(layout)}
rm -rf ${directory}
mkdir -p ${directory}
cd ${directory}
date +%s >taken
# Read just before, so that what is counted as written since errs on the high side.
etcdctl get /registry/none -w fields | sed -n 's/^"Revision" : //p' >revision
[[ -s revision ]]
for server in $(flag kube-apiserver etcd-servers | tr , ' '); do
  if endpoints=$server etcdctl snapshot save etcd.db; then break; fi
done
# etcd ends a snapshot with the SHA-256 of all that comes before.
[[ $(head -c -32 etcd.db | sha256sum | cut -c1-64) == $(tail -c 32 etcd.db | od -An -v -tx1 | tr -d ' \n') ]] ||
  { echo "The snapshot does not match its own checksum."; exit 1; }
if etcdutl snapshot --help | grep -w status >/dev/null; then etcdutl snapshot status etcd.db; fi
members >members
etcdctl --command-timeout 2m get /registry/ --prefix --keys-only | sed '/^$/d' >keys
${seal(directory)}`,
  };
}

export interface Member {
  endpoint: string;
  healthy: boolean;
  error: string;
}

/** Shell: the field that `membersField` parses. */
export const MEMBERS_FIELD = sh`
field members "$(etcdctl --dial-timeout 2s --command-timeout 3s endpoint health --cluster 2>&1 | grep -E ' is (un)?healthy|^Error' | cut -c1-300)"`;

/** Empty when not even the list of members could be had. */
export const membersField = z.string().transform((text): Member[] =>
  [...text.matchAll(/^(\S+) is (un)?healthy: (.*)$/gm)].map(([, endpoint = "", not, error = ""]) => ({
    endpoint,
    healthy: !not,
    error,
  })),
);

/** Every member's health, and the client URLs of the one on this node. */
export const etcdHealth = (layout: Layout): Query<{ members: Member[]; own: string }> => ({
  kind: "etcd-health",
  params: {},
  script: sh`${etcdTools(layout)}${MEMBERS_FIELD}
field own "$(flag etcd advertise-client-urls)"`,
  schema: z.object({ members: membersField, own: z.string() }),
});
