import { UpkeelError } from "../runtime/errors.ts";
import type { ClusterConfig, Config } from "./config.ts";
import { didYouMean, quoted } from "./shapes.ts";

/** The cluster with that name, in any case. */
export function findCluster(config: Config, typed: string): ClusterConfig {
  const wanted = typed.trim().toLowerCase();
  const found = Object.values(config.clusters).find(({ name }) => name.toLowerCase() === wanted);
  if (found) return found;
  throw new UpkeelError("unknown-cluster", `There is no cluster named ${quoted(typed)}.`, {
    fix: didYouMean(wanted, Object.keys(config.clusters)),
  });
}
