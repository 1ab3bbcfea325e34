import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SEALOS_JOBS } from "../../src/distros/sealos/node/upgrade.ts";
import { layoutOf } from "../../src/hosts/layout.ts";
import { localHost } from "./local-host.ts";

/** Runs sealos's `kubeadm upgrade node` with a kubeadm that fails once, with these words. */
function upgradeFailingOnce(words, { damaged = false } = {}) {
  const { directory, bash, run } = localHost();
  const program = (name, text) => writeFileSync(join(directory, name), `#!/bin/sh\n${text}`, { mode: 0o755 });
  program("kubeadm", `echo "$*" >>calls; [ $(wc -l <calls) -gt 1 ] || { echo '${words}' >&2; exit 1; }`);
  program("sleep", "");
  bash(`touch calls; sha256sum kubeadm >SHA256SUMS; ${damaged ? "echo >>kubeadm" : ""}`);
  const call = { command: "node", version: "v1.30.3", binaries: directory, systemAccepted: false };
  const { code } = run(SEALOS_JOBS.kubeadmUpgrade(layoutOf("run-1"), { foreignAddons: [] }, {}, call));
  return { code, calls: readFileSync(join(directory, "calls"), "utf8").split("\n").filter(Boolean) };
}

test("kubeadm is run again while the API settles, and never with --config", () => {
  const { code, calls } = upgradeFailingOnce("dial tcp 192.0.2.1:6443: connect: connection refused");
  expect([code, calls.length]).toEqual([0, 2]);
  expect(calls[1]).toMatch(/^upgrade node --ignore-preflight-errors=SystemVerification,CreateJob --patches \S+$/);
});

test("any other failure ends the job at once", () => {
  const { code, calls } = upgradeFailingOnce("[ERROR ImagePull]: not found");
  expect([code, calls.length]).toEqual([1, 1]);
});

test("a kubeadm that does not match its checksum is not run", () => {
  expect(upgradeFailingOnce("", { damaged: true })).toEqual({ code: 1, calls: [] });
});
