import { readdirSync, readFileSync } from "node:fs";
import { get } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";

/** Calls `sample` again and again until it is stopped, for an hour at most. */
function sampling(everyMs, sample) {
  const end = Date.now() + 3_600_000;
  let on = true;
  const samples = (async () => {
    const all = [];
    for (; on && Date.now() < end; await delay(everyMs)) all.push(await sample());
    return all;
  })();
  return () => {
    on = false;
    return samples;
  };
}

/**
 * Asks the etcd members themselves. A sample is how many are up, and whether a read that needs a quorum succeeded
 * within five seconds, which leaves time for an election.
 */
export async function watchEtcd(cluster) {
  const read = (name) => cluster.on("cp1", `cat /etc/kubernetes/pki/etcd/${name}`);
  const [ca, cert, key] = await Promise.all(["ca.crt", "healthcheck-client.crt", "healthcheck-client.key"].map(read));
  const isHealthy = (node, query) =>
    new Promise((resolve) => {
      const options = { ca, cert, key, signal: AbortSignal.timeout(2000) };
      const answered = (response) =>
        text(response).then(
          (body) => resolve(body.includes('"true"')),
          () => resolve(false),
        );
      get(`https://${cluster.address(node)}:2379/health${query}`, options, answered).on("error", () => resolve(false));
    });
  const healthy = async (query) =>
    (await Promise.all(cluster.controlPlanes.map((node) => isHealthy(node, query)))).filter(Boolean).length;
  return sampling(500, async () => {
    const [up, giveUp] = [await healthy("?serializable=true"), Date.now() + 5000];
    while (Date.now() < giveUp) if (await healthy("")) return { up, quorum: true };
    return { up, quorum: false };
  });
}

/** Counts the processes with this command line, on all nodes together: they share the machine's kernel. */
export function watchProcesses(words) {
  const wanted = `${words.join("\0")}\0`;
  const matches = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === wanted;
    } catch {
      return false;
    }
  };
  return sampling(250, () => readdirSync("/proc").filter((name) => /^\d+$/.test(name) && matches(name)).length);
}
