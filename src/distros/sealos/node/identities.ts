import { z } from "zod";
import type { Job, Query } from "../../../hosts/host.ts";
import { type Script, sh } from "../../../runtime/shell.ts";

/**
 * Kubernetes 1.29 takes these client certificates out of system:masters. kubeadm does that as it renews them, which
 * would cut sealos's hundred years to one, and it gives admin.conf one year even when told not to renew.
 *
 * Shell: `outdated` lists those that are still to be reissued. One whose CA's key is not on the node, as with external
 * etcd, is someone else's to issue. super-admin.conf stays on the one node where kubeadm put it.
 */
const outdated = (kubernetes: string): Script => sh`
cd ${kubernetes}
embedded() { sed -n "s/^ *client-$1-data: *//p" admin.conf | base64 -d; }
certificate() { if [[ $1 == admin.conf ]]; then embedded certificate; else cat pki/$1.crt; fi; }
ca_of() { case $1 in *etcd*) echo pki/etcd/ca ;; *) echo pki/ca ;; esac; }
end_of() { date -d "$(certificate $1 | openssl x509 -noout -enddate | cut -d= -f2)" +%s; }
subject_of() { certificate $1 | openssl x509 -noout -subject -nameopt RFC2253; }
outdated() {
  command -v openssl >/dev/null || return 0
  for name in apiserver-kubelet-client apiserver-etcd-client etcd/healthcheck-client admin.conf; do
    [[ -f $(ca_of $name).key && -n $(certificate $name 2>/dev/null) ]] || continue
    if [[ $(subject_of $name) == *O=system:masters* ]]; then echo $name
    elif [[ $name == admin.conf && $(subject_of $name) == *O=kubeadm:cluster-admins* ]] &&
      (($(end_of $name) + 2 * 86400 < $(end_of apiserver-kubelet-client))); then echo $name; fi
  done
}`;

/** Each keeps its key, its name and its last day, so only one file changes and what has the old one loaded runs on. */
export const reissueIdentities = (kubernetes: string): Job => ({
  kind: "reissue-identities",
  params: { kubernetes },
  script: sh`${outdated(kubernetes)}
key() { if [[ $1 == admin.conf ]]; then embedded key; else cat pki/$1.key; fi; }
issue() {
  local group=/O=kubeadm:cluster-admins lasts=apiserver-kubelet-client
  if [[ $1 == *etcd* ]]; then group= lasts=$1; fi
  local days=$((($(end_of $lasts) - $(date +%s)) / 86400))
  openssl req -new -key <(key $1) -subj "$group/$(subject_of $1 | grep -oE 'CN=[^,]+')" |
    openssl x509 -req -sha256 -CA $(ca_of $1).crt -CAkey $(ca_of $1).key -set_serial 0x$(openssl rand -hex 8) -days $days \
      -extfile <(printf '%s\n' keyUsage=critical,digitalSignature,keyEncipherment extendedKeyUsage=clientAuth basicConstraints=critical,CA:FALSE)
}
for name in $(outdated); do
  echo "Reissuing $name"
  pem=$(issue $name)
  echo "$pem" | openssl verify -CAfile $(ca_of $name).crt -partial_chain
  file=$([[ $name == admin.conf ]] && echo admin.conf || echo pki/$name.crt)
  cp -a $file $file.upkeel
  if [[ $name == admin.conf ]]; then
    sed -E "s#^( *client-certificate-data:).*#\1 $(echo "$pem" | base64 -w0)#" $file
  else
    echo "$pem"
  fi >$file.upkeel
  sync $file.upkeel
  mv -f $file.upkeel $file
done`,
});

export const outdatedIdentities = (kubernetes: string): Query<string> => ({
  kind: "outdated-identities",
  params: { kubernetes },
  script: sh`${outdated(kubernetes)}
field outdated "$(outdated | xargs)"`,
  schema: z.object({ outdated: z.string() }).transform((fields) => fields.outdated),
});
