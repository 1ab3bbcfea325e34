import type { ApiRequest, ApiResponse } from "../../../kube/api.ts";
import { notFound, ok, refuse } from "../api-reads.ts";
import { type ApiObject, type Objects, objectSchema, patched } from "./objects.ts";

const OBJECT = /^\/apis?\/(.+)\/namespaces\/([^/]+)\/([^/]+)(?:\/([^/]+))?$/;

/** The management cluster's API server. `denial` is its webhooks. */
export function answer(
  objects: Objects,
  denial: (before: ApiObject, after: ApiObject) => string | undefined,
  { method, path, query, body }: ApiRequest,
): ApiResponse {
  const served = new Set(objects.list().map(({ apiVersion }) => apiVersion));
  const version = [...served].find((one) => `/apis/${one}`.startsWith(`${path}/`))?.split("/")[1];
  if (version) return ok({ versions: [{ version }], preferredVersion: { version } });
  if ([...served].some((one) => path === `/apis/${one}/clusters`)) return ok({ items: objects.list("clusters") });

  const [, apiVersion = "", namespace, resource = "", name] = OBJECT.exec(path) ?? [];
  if (!served.has(apiVersion) || namespace !== objects.namespace) return notFound(path);
  const stores = query?.dryRun !== "All";
  if (method === "POST") {
    const { metadata } = objectSchema.parse(body);
    if (objects.get(resource, metadata.name)) return refuse(409, `${resource} "${metadata.name}" already exists`);
    if (stores) objects.create(body);
    return { status: 201, body: {} };
  }
  if (method === "GET" && !name) {
    const [label, value] = query?.labelSelector?.split("=") ?? [];
    return ok({ items: objects.list(resource).filter(({ metadata }) => !label || metadata.labels[label] === value) });
  }
  const object = objects.get(resource, name ?? "");
  if (!object) return notFound(path);
  if (method === "GET") return ok(object);
  if (method !== "PATCH") throw new TypeError(`The simulated management cluster has no ${method} ${path}.`);
  const next = patched(object, body);
  if (next.metadata.resourceVersion !== object.metadata.resourceVersion || next.metadata.uid !== object.metadata.uid) {
    return refuse(409, `Operation cannot be fulfilled on "${name}": the object has been modified`);
  }
  const denied = denial(object, next);
  if (denied) return refuse(422, `admission webhook denied the request: ${denied}`);
  if (stores) objects.patch(object, body);
  return ok({});
}
