import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { readClusterfile, recordVersion } from "../../src/distros/sealos/node/clusterfile.ts";
import { localHost } from "./local-host.ts";

const mount = (version, name, mountPoint) => `  - cmd:
    - 'version: not this'
    env:
      registryPassword: "hub #secret"
      version: v0.0.1
    imageName: labring/kubernetes:${version}
    labels:
      init: init-cri.sh $registryDomain &&
        version nor this
      sealos.io.type: rootfs
      version: ${version}
    mountPoint: ${mountPoint}
    name: ${name}
    type: rootfs
`;

const clusterfile = (first, { images = "", mounts = "" } = {}) => `apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata:
  name: default
spec:
  hosts:
  - ips:
    - 192.0.2.11:22
    roles:
    - master
  image:
  - labring/helm:v3.14.0
  - labring/kubernetes:${first[0]}
${images}  ssh:
    passwd: ssh-secret
    pkData: |
      ---
      image:
      - key-secret
status:
  mounts:
  - imageName: labring/helm:v3.14.0
    labels:
      version: v3.14.0
    mountPoint: /mounts/helm
    name: default-helm
    type: application
${mount(...first)}${mounts}  phase: ClusterSuccess
---
apiVersion: apps.sealos.io/v1beta1
kind: Config
spec:
  image:
  - labring/kubernetes:v1.29.4
`;

const OLD = ["v1.29.4", "default-abcdefgh", "/mounts/old"];
const NEW = ["v1.30.3", "default-v1.30.3", "/mounts/new"];
const entry = { image: "labring/kubernetes:v1.30.3", version: NEW[0], container: NEW[1], mountPoint: NEW[2] };

function given(text) {
  const host = localHost();
  const path = join(host.directory, "Clusterfile");
  writeFileSync(path, text, { mode: 0o600 });
  return {
    host,
    path,
    text: () => readFileSync(path, "utf8"),
    record: (mounts = false) => host.run(recordVersion({ root: `${host.directory}/run` }, path, { ...entry, mounts })),
  };
}

test("only the rootfs mount's image, version and mount point leave the node", () => {
  const { host, path } = given(clusterfile(OLD));
  const { stdout } = host.bash(`field() { echo "$@"; }\n${readClusterfile(path).script.text}`);
  expect(stdout).toBe("rootfs labring/kubernetes:v1.29.4 v1.29.4 0 /mounts/old\npatches \n");
});

test("patch images are named, and their mounts are kept", async () => {
  const mounts = "  - imageName: example.com/patch:v1\n    name: default-patch\n    type: patch\n";
  const { host, path, text, record } = given(clusterfile(OLD, { mounts }));
  expect((await host.read(readClusterfile(path))).patches).toEqual(["example.com/patch:v1"]);
  record();
  expect(text()).toBe(clusterfile(NEW, { mounts }));
});

test.each([
  ["as sealos writes it", (text) => text],
  ["with Windows line ends", (text) => text.replaceAll("\n", "\r\n")],
  ["with comments", (text) => text.replace("  image:\n", "  image: # ours\n# first\n\n")],
  ["with its images indented", (text) => text.replace(/^ {2}- labring/gm, "    - labring")],
])("a Clusterfile %s gets the new image, and keeps every other byte and its mode", async (_, saved) => {
  const { host, path, text, record } = given(saved(clusterfile(OLD)));
  expect(record()).toEqual({ code: 0, stdout: "", stderr: "" });
  expect(text()).toBe(saved(clusterfile(NEW)));
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(host.directory, "run/Clusterfile"), "utf8")).toBe(saved(clusterfile(OLD)));
  expect(await host.read(readClusterfile(path))).toMatchObject({ version: "v1.30.3", others: 0 });
});

test("one that another tool has quoted and indented its own way is understood", () => {
  const style = { defaultStringType: "QUOTE_DOUBLE", defaultKeyType: "PLAIN", indent: 4 };
  const documents = (text) => parseAllDocuments(text).map((document) => document.toJS());
  const restyled = parseAllDocuments(clusterfile(OLD)).map((document) => document.toString(style));
  const { text, record } = given(restyled.join("").replace(/(labring\S+)/g, '"$1"'));
  record();
  expect(documents(text())).toEqual(documents(clusterfile(NEW)));
});

test.each(["v1.30.3", "v1.30.9"])(
  "the %s image and mount that a failed `sealos run` left are dropped",
  async (left) => {
    const { host, path, text, record } = given(
      clusterfile(OLD, {
        images: `  - labring/kubernetes:${left}\n`,
        mounts: mount(left, "default-left", "/mounts/left"),
      }),
    );
    expect(await host.read(readClusterfile(path))).toMatchObject({ version: "v1.29.4", others: 1 });
    record();
    expect(text()).toBe(clusterfile(NEW));
  },
);

test.each([
  ["in flow style", clusterfile(OLD).replace(/image:\n.*\n.*\n/, "image: [labring/kubernetes:v1.29.4]\n")],
  ["with no mounts", clusterfile(OLD).replace(/^status:.*?^---/ms, "---")],
  ["that is empty", ""],
])("one %s is unreadable, and is left as it is", async (_, before) => {
  const { host, path, text, record } = given(before);
  expect(await host.read(readClusterfile(path))).toBe("unreadable");
  expect(record()).toMatchObject({ code: 1, stdout: expect.stringContaining("has no rootfs mount") });
  expect(text()).toBe(before);
});

test("it is left as it is when sealos cannot mount the image", () => {
  const { host, text, record } = given(clusterfile(OLD));
  writeFileSync(join(host.directory, "sealos"), "#!/bin/sh\necho 'image not known' >&2; exit 1", { mode: 0o755 });
  expect(record(true)).toMatchObject({ code: 1, stderr: "image not known\n" });
  expect(text()).toBe(clusterfile(OLD));
});
