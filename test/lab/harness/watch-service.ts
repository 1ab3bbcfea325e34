import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { UpkeelError } from "../../../src/runtime/errors.ts";
import type { Cluster } from "./cluster.ts";
import { harnessFile, WEB_SERVICE } from "./layout.ts";
import { inNetworkOf } from "./network.ts";

const tallySchema = z.object({ requests: z.number(), failures: z.array(z.string()) });

export interface ServiceWatch {
  /** Waits for the requests in flight. Each failure is its start time and what went wrong. */
  stop(): Promise<z.infer<typeof tallySchema>>;
}

/**
 * Calls the web Service ten times a second, each time on a new connection, with 3 s to answer and no retry.
 * The client is in a control plane's network, where kube-proxy's rules apply, and a reboot of that node ends it.
 */
export function watchService(cluster: Cluster, from = cluster.controlPlanes[0] ?? ""): ServiceWatch {
  const [file, ...args] = inNetworkOf(from, [process.execPath, harnessFile("service-client.js"), WEB_SERVICE]);
  const client = spawn(file, args, { stdio: ["pipe", "pipe", "inherit"] });
  const output = text(client.stdout);
  return {
    async stop() {
      client.stdin.destroy();
      const tally = await output;
      if (!tally) throw new UpkeelError("lab-watch", `The Service's client on ${from} ended before it was stopped.`);
      return tallySchema.parse(JSON.parse(tally));
    },
  };
}
