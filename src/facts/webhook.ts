import { type Labels, type Selector, selects } from "./labels.ts";

/** An admission webhook that fails closed and is served from inside the cluster. */
export interface Webhook {
  /** `webhook check.example.com of policy` */
  name: string;
  service: { namespace: string; name: string };
  rules: { operations: string[]; apiGroups: string[]; resources: string[]; scope: string }[];
  namespaces: Selector;
  objects: Selector;
  /** Has CEL conditions, which may exempt any request. */
  conditional: boolean;
}

/** A request to the API server, as admission sees it. */
export interface Write {
  operation: "CREATE" | "UPDATE" | "DELETE";
  group: string;
  /** With its subresource, if any: `pods/eviction`. */
  resource: string;
  /** Absent for what is in no namespace. */
  namespace?: string;
  labels: Labels;
}

const admits = (allowed: readonly string[], value: string): boolean => allowed.includes("*") || allowed.includes(value);

/** `*` is every resource but no subresource, while `pods/*` includes `pods` itself. */
function namesResource(pattern: string, asked: string): boolean {
  const [resource = "", sub = ""] = pattern.split("/");
  const [askedResource = "", askedSub = ""] = asked.split("/");
  return admits([resource], askedResource) && admits([sub], askedSub);
}

export function catches(webhook: Webhook, write: Write, namespaces: ReadonlyMap<string, Labels>): boolean {
  const { operation, group, resource, namespace, labels } = write;
  return (
    (namespace === undefined || selects(webhook.namespaces, namespaces.get(namespace) ?? {})) &&
    selects(webhook.objects, labels) &&
    webhook.rules.some(
      (rule) =>
        admits(rule.operations, operation) &&
        admits(rule.apiGroups, group) &&
        admits([rule.scope], namespace === undefined ? "Cluster" : "Namespaced") &&
        rule.resources.some((pattern) => namesResource(pattern, resource)),
    )
  );
}
