import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { basisOf } from "../../src/distros/kubeadm/basis.ts";
import { outdatedIdentities } from "../../src/distros/sealos/node/identities.ts";
import { SEALOS_JOBS } from "../../src/distros/sealos/node/upgrade.ts";
import { layoutOf } from "../../src/hosts/layout.ts";
import { NEW } from "../simulation/rig.ts";
import { localHost } from "./local-host.ts";
import { sealosRig } from "./sealos-rig.ts";

const layout = layoutOf("run");
const IMAGES = [`kube-apiserver:${NEW}`, `kube-proxy:${NEW}`, "coredns/coredns:v1.11.3"];

/** Sleeping moves bash's clock on. The registry answers from second `upAt`, and the public one never does. */
const tools = (upAt) => `
sleep() { SECONDS=$((SECONDS + \${1%.*})); }
timeout() { ((SECONDS >= ${upAt})); }
systemctl() { echo "$*" >>$root/systemctl.log; }
ctr() { grep -qxF "$6" $root/images && echo "$7" >>$root/images; }
crictl() {
  local image=\${*: -1}
  if [[ $* == *inspecti* ]]; then grep -qxF "$image" $root/images; return; fi
  if [[ $image != sealos.hub:5000/* ]] || ! timeout; then echo "$image: dial tcp: i/o timeout"; return 1; fi
  grep -qxF "\${image#*/}" $root/registry && echo "$image" >>$root/images || { echo "$image: not found"; return 1; }
}`;

/** `upgrade` says each line of `refusals` in turn and fails, and after the last succeeds. */
const KUBEADM = `#!/bin/bash
if [[ $1 == config ]]; then printf 'registry.k8s.io/%s\\n' ${IMAGES.join(" ")}; exit; fi
echo "$*" >>$root/kubeadm.log
! sed -n "$(wc -l <$root/kubeadm.log)p" $root/refusals | grep .`;

const basis = basisOf((await sealosRig().inspect()).plan);
const planned = (name) => basis.nodes.find((one) => one.name === name);

/** Runs the jobs' real scripts, with a directory in place of `/`. */
function node(files = {}) {
  const host = localHost();
  const all = {
    images: "",
    registry: IMAGES.join("\n"),
    refusals: "",
    kubeadm: "#!/bin/sh\necho registry.k8s.io/kube-proxy:v1.29.4",
    [`${layout.staged(NEW)}/kubeadm`]: KUBEADM,
    ...files,
  };
  for (const [path, text] of Object.entries(all)) {
    mkdirSync(dirname(join(host.directory, path)), { recursive: true });
    writeFileSync(join(host.directory, path), text, { mode: 0o755 });
  }
  host.bash(`cd .${layout.staged(NEW)} && sha256sum kubeadm >SHA256SUMS`);
  return {
    host,
    lines: (path) => readFileSync(join(host.directory, path), "utf8").split("\n").filter(Boolean),
    run({ script }, { upAt = 0 } = {}) {
      const text = script.text.replace(/\/var\/lib\/upkeel|\/etc\//g, `${host.directory}$&`);
      return host.bash(`export root=$PWD${tools(upAt)}\n${text}`, "-euo", "pipefail");
    },
  };
}

const stageImages = (name) => SEALOS_JOBS.stageImages(layout, basis, planned(name), NEW);

const upgradeNode = (name = "w1") =>
  SEALOS_JOBS.kubeadmUpgrade(layout, basis, planned(name), {
    command: "node",
    version: NEW,
    binaries: layout.staged(NEW),
  });

test("the images that the target kubeadm lists come from the embedded registry, and get its names", () => {
  const { run, lines } = node();
  expect(run(stageImages("cp1"))).toMatchObject({ code: 0 });
  expect(lines("images")).toEqual(IMAGES.flatMap((image) => [`sealos.hub:5000/${image}`, `registry.k8s.io/${image}`]));
});

test("images that sealos has pulled already are tagged without the registry", () => {
  const { run, lines } = node({ images: IMAGES.map((image) => `sealos.hub:5000/${image}\n`).join("") });
  expect(run(stageImages("w1"), { upAt: 9999 })).toMatchObject({ code: 0 });
  expect(lines("images").slice(IMAGES.length)).toEqual(IMAGES.slice(1).map((image) => `registry.k8s.io/${image}`));
});

test("a control-plane node that has lost its images since staging gets them again for kubeadm", () => {
  const { run, lines } = node();
  expect(run(upgradeNode("cp1"))).toMatchObject({ code: 0 });
  expect(lines("images")).toContain(`registry.k8s.io/kube-apiserver:${NEW}`);
});

test("a registry that is starting is waited for, but not for ever", () => {
  expect(node().run(stageImages("w1"), { upAt: 60 })).toMatchObject({ code: 0 });
  expect(node().run(stageImages("w1"), { upAt: 9999 })).toMatchObject({
    code: 1,
    stdout: "The embedded registry does not answer at sealos.hub:5000.\n",
  });
});

test("an image that the embedded registry lacks is named, and staging fails", () => {
  const { code, stdout } = node({ registry: IMAGES[1] }).run(stageImages("w1"));
  expect([code, stdout]).toEqual([1, expect.stringContaining("The embedded registry has no coredns:v1.11.3.")]);
});

test("an API that never settles ends kubeadm's retries", () => {
  const { run, lines } = node({ refusals: "connect: connection refused\n".repeat(100) });
  expect(run(upgradeNode()).code).toBe(1);
  expect(lines("kubeadm.log").length).toBeGreaterThan(1);
});

test("the shim is set to CRI v1 and restarted before the kubelet is", () => {
  const { run, lines } = node({ "/etc/image-cri-shim.yaml": "force: true\nversion: v1alpha2\n" });
  expect(run(SEALOS_JOBS.swapKubelet(layout, planned("w1"), NEW))).toMatchObject({ code: 0 });
  expect(lines("/etc/image-cri-shim.yaml")).toEqual(["force: true", "version: v1"]);
  expect(lines("systemctl.log").filter((line) => line.startsWith("restart"))).toEqual([
    "restart image-cri-shim",
    "restart kubelet",
  ]);
});

test("with external etcd, only certificates whose CA is on the node are to be reissued", async () => {
  const present = ["ca.key", "apiserver-kubelet-client.crt", "apiserver-etcd-client.crt"];
  const { host } = node({
    ...Object.fromEntries(present.map((name) => [`pki/${name}`, "PEM"])),
    openssl: "#!/bin/sh\ncat >/dev/null; echo subject=CN=client,O=system:masters",
  });
  expect(await host.read(outdatedIdentities(host.directory))).toBe("apiserver-kubelet-client");
});
