import type { Host } from "../hosts/host.ts";
import type { NodeProbes } from "../hosts/kubelet.ts";
import type { KubeApi } from "../kube/api.ts";
import type { ClusterView } from "../kube/view.ts";

/** What handlers work on: one cluster, for one run. */
export interface Site {
  key: string;
  epoch: number;
  api: KubeApi;
  view: ClusterView;
  host(node: string): Host;
  probes(node: string): NodeProbes;
  /** Throws unless the run is still this replica's. Changes to a node call it first; `api` does so itself. */
  guard(): Promise<void>;
  /** Claims the plan's nodes for this epoch. */
  fence(): Promise<void>;
}

export function guardedApi(api: KubeApi, guard: () => Promise<void>): KubeApi {
  return {
    async request(request) {
      if (request.method !== "GET") await guard();
      return api.request(request);
    },
  };
}
