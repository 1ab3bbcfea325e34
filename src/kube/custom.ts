import type { z } from "zod";
import type { KubeApi } from "./api.ts";
import { list } from "./calls.ts";

/** Lists a custom resource. There are none where its definition is not installed. */
export function listCustom<T>(api: KubeApi, path: string, schema: z.ZodType<T>): Promise<T[]> {
  const request: KubeApi["request"] = async (asked) => {
    const response = await api.request(asked);
    return response.status === 404 ? { status: 200, body: {} } : response;
  };
  return list({ request }, path, schema);
}
