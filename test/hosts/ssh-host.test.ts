import { expect, test } from "vitest";
import { SshHost } from "../../src/hosts/ssh-host.ts";
import { isTransient } from "../../src/runtime/errors.ts";
import { sh } from "../../src/runtime/shell.ts";

test.each([
  [1, "Failed to connect to system scope bus via local transport: Connection refused", true],
  [1, "Failed to start transient service unit: Transaction for upkeel-job.service/start is destructive", true],
  [137, "", true],
  [1, "mkdir: cannot create directory: No space left on device", false],
])("a start that exits with %i and %j is waited out: %s", async (code, stderr, waited) => {
  const host = new SshHost("w1", { run: async () => ({ code, stdout: "", stderr }) });
  const job = { kind: "swap", params: {}, script: sh`true` };
  const error = await host
    .start({ run: "run-1", name: "swap" }, job, { attempt: 1, epoch: 1, timeoutMs: 1000 })
    .catch((thrown) => thrown);
  expect([error.code, isTransient(error)]).toEqual(["node-command-failed", waited]);
});
