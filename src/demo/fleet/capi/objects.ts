import { z } from "zod";
import type { Json } from "../../../planning/plan.ts";

const strings = z.record(z.string(), z.string()).default({});

export const objectSchema = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.object({
    name: z.string(),
    namespace: z.string().optional(),
    uid: z.string().optional(),
    resourceVersion: z.string().optional(),
    generation: z.number().default(1),
    creationTimestamp: z.string().optional(),
    deletionTimestamp: z.string().optional(),
    labels: strings,
    annotations: strings,
    managedFields: z.array(z.object({ manager: z.string().optional() })).optional(),
  }),
  spec: z.json().optional(),
  data: z.json().optional(),
  status: z.json().optional(),
});

export type ApiObject = z.infer<typeof objectSchema>;

const fields = z.record(z.string(), z.unknown());

/** RFC 7386. */
function merge(target: unknown, patch: unknown): unknown {
  const changes = fields.safeParse(patch).data;
  if (!changes) return patch;
  const merged = { ...fields.safeParse(target).data };
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) delete merged[key];
    else if (value !== undefined) merged[key] = merge(merged[key], value);
  }
  return merged;
}

export const patched = (object: ApiObject, patch: unknown): ApiObject => objectSchema.parse(merge(object, patch));

export const resourceOf = (kind: string): string => `${kind.toLowerCase()}s`;

export type Write = { verb: "create" | "status" | "delete" | "patch"; object: ApiObject; patch?: unknown };

/** One namespace of a management cluster. */
export class Objects {
  private readonly all = new Map<string, ApiObject>();
  revision = 0;
  /** For repeating each write on a real API server. */
  onWrite?: (write: Write) => void;

  constructor(
    readonly namespace: string,
    private readonly now: () => number,
  ) {}

  get = (resource: string, name: string): ApiObject | undefined => this.all.get(`${resource}/${name}`);

  list = (resource?: string): ApiObject[] =>
    [...this.all.values()].filter(({ kind }) => !resource || resourceOf(kind) === resource);

  /** Stores an object as it is, and tells nobody. */
  put(object: ApiObject): ApiObject {
    const stored = { ...object, metadata: { ...object.metadata, resourceVersion: String(++this.revision) } };
    this.all.set(`${resourceOf(object.kind)}/${object.metadata.name}`, stored);
    return stored;
  }

  create(given: unknown): void {
    const creationTimestamp = new Date(this.now()).toISOString();
    const metadata = { namespace: this.namespace, uid: `uid-${this.revision}`, creationTimestamp };
    const object = this.put(objectSchema.parse(merge(merge({}, given), { metadata })));
    this.onWrite?.({ verb: "create", object });
  }

  patch(object: ApiObject, patch: unknown): void {
    const next = patched(object, patch);
    if (JSON.stringify(next) === JSON.stringify(objectSchema.parse(object))) return;
    if (JSON.stringify(next.spec) !== JSON.stringify(object.spec)) next.metadata.generation++;
    this.put(next);
    this.onWrite?.({ verb: "patch", object: next, patch });
  }

  setStatus(resource: string, name: string, given: unknown): void {
    const [object, text] = [this.get(resource, name), JSON.stringify(given)];
    if (!object || JSON.stringify(object.status) === text) return;
    const status: Json = JSON.parse(text);
    const stored = this.put({ ...object, status });
    this.onWrite?.({ verb: "status", object: stored });
  }

  remove(resource: string, name: string): void {
    const object = this.get(resource, name);
    if (!object) return;
    this.all.delete(`${resource}/${name}`);
    this.revision++;
    this.onWrite?.({ verb: "delete", object });
  }
}
