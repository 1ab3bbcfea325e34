import { expect, test } from "vitest";
import { stringify } from "yaml";
import { handEdits } from "../../src/distros/kubeadm/checks/manifests.ts";
import { featureGates } from "../../src/distros/sealos/checks.ts";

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

test.each([
  ["InPlacePodVerticalScaling=true", ["feature-gates-blanked kube-apiserver --feature-gates on cp1"]],
  ["", []],
])("after a failed `sealos run`, the feature gates %j give the blockers %j", async (gates, blockers) => {
  const withGates = (value) => ({ command: [...BASE.command, `--feature-gates=${value}`] });
  // The newer kubeadm writes other probes, which is no edit.
  const read = async () => ({
    present: manifest(withGates(gates)),
    generated: manifest({ ...withGates(""), livenessProbe: {} }),
  });
  const found = await featureGates.run({
    facts: { configured: "v1.30.3", configuration: "apiVersion: kubeadm.k8s.io/v1beta3" },
    basis: { applied: "v1.29.4" },
    reached: [{ node: { name: "cp1" }, machine: { controlPlane: "v1.29.4" }, host: { read } }],
  });
  expect(found.flatMap(({ acceptable, summary }) => acceptable ?? summary)).toEqual(blockers);
});
