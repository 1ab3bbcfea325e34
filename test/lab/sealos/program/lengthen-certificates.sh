#!/bin/bash
# Signs a control plane's certificates anew for the hundred years that sealos gives them.
set -euo pipefail
cd /etc/kubernetes

sign() { openssl x509 -CA "pki/$1.crt" -CAkey "pki/$1.key" -days 36500; }

for pair in apiserver:ca apiserver-kubelet-client:ca front-proxy-client:front-proxy-ca \
  {apiserver-etcd-client,etcd/server,etcd/peer,etcd/healthcheck-client}:etcd/ca; do
  sign "${pair#*:}" <"pki/${pair%:*}.crt" >signed
  mv signed "pki/${pair%:*}.crt"
done
for file in {admin,controller-manager,scheduler}.conf; do
  signed=$(awk '$1 == "client-certificate-data:" { print $2 }' "$file" | base64 -d | sign ca | base64 -w0)
  sed -i "s|client-certificate-data: .*|client-certificate-data: $signed|" "$file"
done
