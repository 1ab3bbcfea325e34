import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { outdatedIdentities, reissueIdentities } from "../../src/distros/sealos/node/identities.ts";
import { localHost } from "../distros/local-host.ts";

// These need openssl and no cluster. The certificates are sealos's before 1.29, and admin.conf is as kubeadm 1.29 leaves it.
const PKI = String.raw`
mkdir -p pki/etcd
new() { openssl req -x509 -newkey rsa:2048 -nodes -keyout $1.key -out $1.crt -subj "$2" -days $3 $4; }
new pki/ca /CN=kubernetes 36500
new pki/etcd/ca /CN=etcd-ca 36500
ca="-CA pki/ca.crt -CAkey pki/ca.key" etcd="-CA pki/etcd/ca.crt -CAkey pki/etcd/ca.key"
new pki/apiserver-kubelet-client /O=system:masters/CN=kube-apiserver-kubelet-client 36500 "$ca"
new pki/apiserver-etcd-client /O=system:masters/CN=kube-apiserver-etcd-client 36500 "$etcd"
new pki/etcd/healthcheck-client /O=system:masters/CN=kube-etcd-healthcheck-client 36500 "$etcd"
new admin /O=kubeadm:cluster-admins/CN=kubernetes-admin 365 "$ca"
printf 'users:\n- user:\n    client-certificate-data: %s\n    client-key-data: %s\n' $(base64 -w0 admin.crt) $(base64 -w0 admin.key) >admin.conf`;

function controlPlane() {
  const host = localHost();
  expect(host.bash(PKI, "-e").code).toBe(0);
  const file = (path) => readFileSync(join(host.directory, path), "utf8");
  function identity(name, ca) {
    const embedded = /certificate-data: (\S+)/.exec(file("admin.conf"))[1];
    const certificate = new X509Certificate(name === "admin" ? atob(embedded) : file(`${name}.crt`));
    expect(certificate.checkPrivateKey(createPrivateKey(file(`${name}.key`)))).toBe(true);
    expect(certificate.verify(new X509Certificate(file(`${ca}.crt`)).publicKey)).toBe(true);
    const years = Math.round((Date.parse(certificate.validTo) - Date.now()) / (365 * 86_400_000));
    return `${certificate.subject.replace("\n", " ")}, ${years} years`;
  }
  return {
    host,
    identity,
    reissue: () => host.run(reissueIdentities(host.directory)),
    outdated: () => host.read(outdatedIdentities(host.directory)),
  };
}

test("the identities of 1.29 are issued with the old keys, and last as long as before", async () => {
  const { identity, reissue, outdated } = controlPlane();
  expect(await outdated()).toBe("apiserver-kubelet-client apiserver-etcd-client etcd/healthcheck-client admin.conf");
  expect(reissue()).toMatchObject({ code: 0 });
  expect([
    identity("pki/apiserver-kubelet-client", "pki/ca"),
    identity("pki/apiserver-etcd-client", "pki/etcd/ca"),
    identity("pki/etcd/healthcheck-client", "pki/etcd/ca"),
    identity("admin", "pki/ca"),
  ]).toEqual([
    "O=kubeadm:cluster-admins CN=kube-apiserver-kubelet-client, 100 years",
    "CN=kube-apiserver-etcd-client, 100 years",
    "CN=kube-etcd-healthcheck-client, 100 years",
    "O=kubeadm:cluster-admins CN=kubernetes-admin, 100 years",
  ]);
  expect(await outdated()).toBe("");
  expect(reissue()).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("with external etcd, whose CA is not on the node, its client's certificate is left alone", async () => {
  const { host, identity, reissue, outdated } = controlPlane();
  host.bash("mv pki/etcd elsewhere");
  expect(reissue()).toMatchObject({ code: 0 });
  expect(await outdated()).toBe("");
  expect(identity("pki/apiserver-etcd-client", "elsewhere/ca")).toContain("O=system:masters");
  expect(identity("pki/apiserver-kubelet-client", "pki/ca")).toContain("O=kubeadm:cluster-admins");
});
