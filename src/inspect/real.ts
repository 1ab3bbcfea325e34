import { sshAccess } from "../hosts/ssh-access.ts";
import type { Clock } from "../runtime/clock.ts";
import type { OpenCluster } from "./cluster.ts";
import { clustersThrough } from "./open.ts";

export function clusterOpener({ clock, env }: { clock: Clock; env: NodeJS.ProcessEnv }): OpenCluster {
  const database = URL.parse(env.DATABASE_URL ?? "");
  const whereabouts = {
    podName: env.KUBERNETES_SERVICE_HOST ? env.HOSTNAME : undefined,
    databaseHost: env.DATABASE_URL ? (database?.hostname ?? "") : undefined,
    databasePort: Number(database?.port),
  };
  return clustersThrough({ clock, openAccess: sshAccess(env), whereabouts, env });
}
