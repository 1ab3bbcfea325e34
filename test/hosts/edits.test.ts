import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { DEAD_FLAG_NAMES, flagsToDrop } from "../../src/distros/kubeadm/migrations.ts";
import { withoutFlags } from "../../src/hosts/kubelet-flags.ts";
import { retarget } from "../../src/hosts/packages.ts";

const sed = (expression, input) => execFileSync("sed", ["-E", expression], { input, encoding: "utf8" });

test.each([
  [
    'KUBELET_KUBEADM_ARGS="--container-runtime=remote --container-runtime-endpoint=unix:///run/c.sock --pod-infra-container-image=pause:3.9"',
    'KUBELET_KUBEADM_ARGS=" --container-runtime-endpoint=unix:///run/c.sock"',
  ],
  ["KUBELET_EXTRA_ARGS=--v=2 --container-runtime remote --max-pods=50", "KUBELET_EXTRA_ARGS=--v=2 --max-pods=50"],
  ["  --pod-infra-container-image=pause:3.9 \\", "  \\"],
  ["# once had --container-runtime=remote", "# once had --container-runtime=remote"],
])("dropping removed flags from %s leaves the rest", (before, after) => {
  expect(sed(withoutFlags(DEAD_FLAG_NAMES), before)).toBe(after);
});

test("a flag is dropped only for a kubelet that refuses it", () => {
  const dropped = ["v1.26.5", "v1.27.0", "v1.35.1"].map((version) => flagsToDrop(DEAD_FLAG_NAMES, version));
  expect(dropped).toEqual([[], ["container-runtime"], DEAD_FLAG_NAMES]);
});

test.each([
  ["deb https://pkgs.k8s.io/core:/stable:/v1.29/deb/ /", "deb https://pkgs.k8s.io/core:/stable:/v1.30/deb/ /"],
  [
    "baseurl=https://mirror.example.com/core/stable/v1.29/rpm/",
    "baseurl=https://mirror.example.com/core/stable/v1.30/rpm/",
  ],
  ["URIs: https://example.com/core%3A/stable%3A/v1.29/deb", "URIs: https://example.com/core%3A/stable%3A/v1.30/deb"],
  [
    "deb https://pkgs.k8s.io/addons:/cri-o:/stable:/v1.29/deb/ /",
    "deb https://pkgs.k8s.io/addons:/cri-o:/stable:/v1.29/deb/ /",
  ],
])("only Kubernetes' repository moves to the next minor: %s", (before, after) => {
  expect(sed(retarget("v1.30.3"), before)).toBe(after);
});
