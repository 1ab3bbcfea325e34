import { sshAccess } from "../hosts/ssh-access.ts";
import type { Clock } from "../runtime/clock.ts";
import type { OpenCluster } from "./cluster.ts";
import { clustersThrough } from "./open.ts";

export const clusterOpener = ({ clock, env }: { clock: Clock; env: NodeJS.ProcessEnv }): OpenCluster =>
  clustersThrough({
    clock,
    openAccess: sshAccess(env),
    whereabouts: {
      podName: env.KUBERNETES_SERVICE_HOST ? env.HOSTNAME : undefined,
      databaseHost: env.DATABASE_URL ? (URL.parse(env.DATABASE_URL)?.hostname ?? "") : undefined,
    },
  });
