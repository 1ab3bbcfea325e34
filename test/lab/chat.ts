// `npm run lab`: the demo's chat page in front of a real cluster. It starts the hub, and then itself in there.
import { homedir } from "node:os";
import { parseArgs } from "node:util";
import { z } from "zod";
import { startBot } from "../../src/cli/bot.ts";
import { parseConfig } from "../../src/config/load.ts";
import { APPROVER, CHANNEL, REQUESTER, startStage } from "../../src/demo/demo.ts";
import { clusterOpener } from "../../src/inspect/real.ts";
import { systemClock } from "../../src/runtime/clock.ts";
import { explain, UpkeelError } from "../../src/runtime/errors.ts";
import { createLog } from "../../src/runtime/log.ts";
import { labConfig } from "./config.ts";
import { startCluster } from "./harness/cluster.ts";
import { runInHub } from "./harness/hub.ts";
import { wantedVersions } from "./harness/machine.ts";

const [FROM, TO] = ["1.29.4", "1.30.3"];

async function serve(port: number): Promise<void> {
  console.log(`Starting a control plane and two workers on v${FROM}, which takes about a minute.`);
  const cluster = await startCluster({ version: FROM, controlPlanes: 1, workers: 2 });
  const text = labConfig(cluster, CHANNEL, [REQUESTER, APPROVER]);
  const stage = await startStage({
    config: parseConfig(text, { file: "upkeel.yaml", home: homedir() }),
    openCluster: clusterOpener({ clock: systemClock, env: { PATH: process.env.PATH } }),
    suggestions: [`/upgrade prod v${TO}`, `/upgrade plan prod v${TO}`, "/upgrade status prod", "/upgrade help"],
    log: createLog(process.env.LAB_LOG ? "info" : "warn"),
    startBot,
    port,
  });
  // Not `once`: Ctrl-C arrives from the terminal, and again from the hub.
  const interrupted = new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, resolve);
  });
  console.log(`Open ${stage.url}\nAny process on this machine can use that page. Ctrl-C removes the cluster.`);
  await interrupted;
  await stage.stop();
}

try {
  const { values } = parseArgs({
    options: { port: { type: "string", default: "7077" }, "in-hub": { type: "boolean" } },
  });
  const port = z.coerce.number().int().min(1).max(65535).safeParse(values.port).data;
  if (!port) throw new UpkeelError("lab-port", "--port must be a whole number from 1 to 65535.");
  if (values["in-hub"]) {
    await serve(port);
  } else {
    const self = [process.execPath, "--import", "tsx", import.meta.filename, "--in-hub", `--port=${port}`];
    process.exitCode = await runInHub(self, { versions: [FROM, TO, ...wantedVersions()], exposePort: port });
  }
} catch (error) {
  console.error(explain(error));
  process.exitCode = 1;
}
