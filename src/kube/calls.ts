import { z } from "zod";
import { UpkeelError } from "../runtime/errors.ts";
import type { ApiRequest, ApiResponse, KubeApi } from "./api.ts";

const status = z.object({ message: z.string() });

export const refusalText = ({ body }: ApiResponse): string =>
  status.safeParse(body).data?.message ?? String(JSON.stringify(body)).slice(0, 300);

/**
 * A conflict and an expired page are transient because every caller reads afresh before it tries again. So is 403: an API
 * server that has just started refuses even its admin, until it has loaded the RBAC rules.
 */
export function refusal(request: ApiRequest, response: ApiResponse): UpkeelError {
  const transient = [403, 409, 410, 429].includes(response.status) || response.status >= 500;
  const message = `The API server answered ${request.method} ${request.path} with ${response.status}: ${refusalText(response)}`;
  return new UpkeelError("api-refused", message, { transient });
}

export async function send(api: KubeApi, request: ApiRequest): Promise<unknown> {
  const response = await api.request(request);
  if (response.status >= 300) throw refusal(request, response);
  return response.body;
}

/** Undefined when there is no such object. */
export async function find<T>(api: KubeApi, path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const request: ApiRequest = { method: "GET", path };
  const response = await api.request(request);
  if (response.status === 404) return undefined;
  if (response.status >= 300) throw refusal(request, response);
  return schema.parse(response.body);
}

const page = z.object({
  metadata: z.object({ continue: z.string().optional() }).optional(),
  items: z.array(z.unknown()).nullish(),
});

/** Parses page by page, so that only the facts of a large list are ever held. */
export async function list<T>(
  api: KubeApi,
  path: string,
  schema: { parse(item: unknown): T },
  query: Record<string, string> = {},
): Promise<T[]> {
  const all: T[] = [];
  let next: string | undefined;
  do {
    const paging = { limit: "500", ...(next ? { continue: next } : {}) };
    const { metadata, items } = page.parse(await send(api, { method: "GET", path, query: { ...query, ...paging } }));
    for (const item of items ?? []) all.push(schema.parse(item));
    next = metadata?.continue;
  } while (next);
  return all;
}

const strings = z.record(z.string(), z.string()).default({});

export const metadata = z.object({
  name: z.string(),
  namespace: z.string().default(""),
  uid: z.string(),
  resourceVersion: z.string(),
  generation: z.number().default(0),
  deletionTimestamp: z.string().optional(),
  labels: strings,
  annotations: strings,
  ownerReferences: z
    .array(z.object({ kind: z.string(), name: z.string(), controller: z.boolean().optional() }))
    .default([]),
});

export const conditions = z
  .array(z.object({ type: z.string(), status: z.string(), message: z.string().default("") }))
  .default([]);
