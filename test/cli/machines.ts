import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { UpkeelError } from "../../src/runtime/errors.ts";
import { fingerprint } from "../../src/ssh/known-hosts.ts";
import { newKey, startServer, userKey } from "../ssh/server.ts";

/** SSH servers with host keys of their own, and a cluster whose nodes they are. Those named `cp…` are control planes. */
export async function machinesFor({ directory, clusters }, wanted: Record<string, object>) {
  const machines = {};
  for (const [name, options] of Object.entries(wanted)) {
    const key = newKey();
    const server = await startServer({ hostKeys: [key.pem], ...options });
    machines[name] = {
      ...server,
      key,
      api: { down: false },
      at: `${server.host}:${server.port}`,
      fingerprint: fingerprint(key.blob),
    };
  }
  const nodes = Object.entries(machines).map(([name, { address }]) => ({
    name,
    controlPlane: name.startsWith("cp"),
    login: address,
  }));
  clusters.open = ({ hosts }) => ({
    close() {},
    async overview() {
      const answers = Object.values(machines).some(
        ({ port, api }) => !api.down && hosts.some((host) => (host.port ?? port) === port),
      );
      if (!answers) throw new UpkeelError("api-away", "The API server did not answer.");
      return { distribution: "rke2", version: "v1.30.3+rke2r1", nodes };
    },
  });
  writeFileSync(join(directory, "key"), userKey.pem);
  return machines;
}
