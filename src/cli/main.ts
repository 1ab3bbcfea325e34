#!/usr/bin/env node
import { systemClock } from "../runtime/clock.ts";
import { runCli } from "./program.ts";

const { env, stdin, stdout, stderr } = process;

// Whoever reads the output may go away, as `head` or a closed terminal does. A run in progress must not die of that.
for (const stream of [stdout, stderr]) stream.on("error", () => {});

process.exitCode = await runCli(process.argv.slice(2), {
  env,
  stdin,
  stdout,
  stderr,
  signals: process,
  clock: systemClock,
  clusterOpener: async () => (await import("../inspect/real.ts")).clusterOpener({ clock: systemClock, env }),
});
