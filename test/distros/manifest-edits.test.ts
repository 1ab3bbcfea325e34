import { expect, test } from "vitest";
import { stringify } from "yaml";
import { handEdits } from "../../src/distros/kubeadm/checks/manifests.ts";

const BASE = {
  name: "main",
  command: ["kube-apiserver", "--secure-port=6443"],
  livenessProbe: { httpGet: { path: "/livez" } },
};

const manifest = (changes = {}) =>
  `---\n${stringify({ metadata: { name: "kube-apiserver" }, spec: { containers: [{ ...BASE, ...changes }] } })}`;

test.each([
  [{}, []],
  [{ command: [...BASE.command, "--oidc-client-secret=hunter22"] }, ["kube-apiserver --oidc-client-secret"]],
  [{ command: ["kube-apiserver", "--secure-port=443"] }, ["kube-apiserver --secure-port"]],
  [{ livenessProbe: { tcpSocket: { port: 6443 } } }, ["kube-apiserver livenessProbe"]],
  [{ env: [{ name: "HTTPS_PROXY", value: "http://proxy.example.com" }] }, ["kube-apiserver $HTTPS_PROXY"]],
  [{ volumeMounts: [{ name: "audit", mountPath: "/var/log/audit" }] }, ["kube-apiserver mount /var/log/audit"]],
  [{ volumeMounts: [{ name: "etc-pki", mountPath: "/etc/pki" }] }, []],
])("a manifest with %j has the hand edits %j, by name alone", (changes, edits) => {
  expect(handEdits(manifest(changes), manifest())).toEqual(edits);
});
