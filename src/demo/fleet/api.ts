import type { Address } from "../../config/config.ts";
import type { ApiRequest, ApiResponse, KubeApi } from "../../kube/api.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { READS } from "./api-reads.ts";
import { PATCHES, POSTS } from "./api-writes.ts";
import { servingVersion } from "./control-plane.ts";
import type { Line } from "./line.ts";

const ROUTES = { GET: READS, PATCH: PATCHES, POST: POSTS, DELETE: [] };

export function simulatedApi(line: Line, through: () => readonly Address[]): KubeApi {
  const { world } = line;

  function firstServer(): string {
    for (const address of through()) {
      const machine = line.tryToReach(address);
      const version = machine && servingVersion(world, machine);
      if (version) return version;
    }
    const tried = through().map(({ host }) => host);
    throw new UpkeelError("api-unreachable", `No API server answers on ${tried.join(", ")}.`, { transient: true });
  }

  function answer(request: ApiRequest): ApiResponse {
    const server = firstServer();
    for (const [pattern, route] of [
      ...(world.distribution.routes?.[request.method] ?? []),
      ...ROUTES[request.method],
    ]) {
      const found = pattern.exec(request.path);
      if (found) return route({ ...request, world, server }, ...found.slice(1));
    }
    throw new TypeError(`The simulator has no ${request.method} ${request.path}.`);
  }

  return {
    async request(request) {
      if (request.method === "GET") return answer(request);
      return line.cause(
        { type: "api", ...request },
        () => answer(request),
        ({ status }) => String(status),
      );
    },
  };
}
