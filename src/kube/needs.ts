import { z } from "zod";
import { selectorOf } from "../facts/labels.ts";
import { type Amounts, type Aversion, HOST_PORT, type Needs, ONE } from "../facts/needs.ts";
import { amounts } from "./quantity.ts";
import { labelSelector, nodeSelector } from "./selectors.ts";

const text = z.string().default("");
const resources = z.object({ requests: amounts.optional() }).optional();

const container = z.object({
  resources,
  restartPolicy: z.string().optional(),
  ports: z.array(z.object({ hostPort: z.number().optional(), hostIP: text, protocol: text })).optional(),
});

const antiAffinity = z.object({
  labelSelector: labelSelector.nullish(),
  namespaces: z.array(z.string()).default([]),
  namespaceSelector: labelSelector.nullish(),
  topologyKey: z.string(),
});

const required = <T extends z.ZodType>(schema: T) =>
  z
    .object({ requiredDuringSchedulingIgnoredDuringExecution: schema.optional() })
    .transform((rules) => rules.requiredDuringSchedulingIgnoredDuringExecution)
    .optional();

/** The part of a pod's spec that the scheduler reads. */
export const schedulingSpec = z.object({
  containers: z.array(container).default([]),
  initContainers: z.array(container).default([]),
  resources,
  overhead: amounts.optional(),
  priority: z.number().default(0),
  tolerations: z.array(z.object({ key: text, operator: text, value: text, effect: text })).default([]),
  nodeSelector: z.record(z.string(), z.string()).default({}),
  affinity: z
    .object({ nodeAffinity: required(nodeSelector), podAntiAffinity: required(z.array(antiAffinity)) })
    .optional(),
});

type Spec = z.infer<typeof schedulingSpec>;

function merge(into: Amounts, more: Amounts | undefined, join = (a: number, b: number): number => a + b): Amounts {
  for (const [name, amount] of Object.entries(more ?? {})) if (amount) into[name] = join(into[name] ?? 0, amount);
  return into;
}

/** Init containers run one at a time, each beside the sidecars that started before it. */
function requestsOf(spec: Spec): Amounts {
  const running: Amounts = { pods: ONE };
  const peak: Amounts = {};
  const keep = ({ resources, ports = [] }: z.infer<typeof container>): void => {
    merge(running, resources?.requests);
    for (const { hostPort, hostIP, protocol } of ports) {
      const address = hostIP && hostIP !== "0.0.0.0" ? `${hostIP}:` : "";
      if (hostPort) running[`${HOST_PORT}${address}${hostPort}/${protocol || "TCP"}`] = ONE;
    }
  };
  for (const init of spec.initContainers) {
    if (init.restartPolicy === "Always") keep(init);
    else merge(peak, merge({ ...running }, init.resources?.requests), Math.max);
  }
  spec.containers.forEach(keep);
  return merge({ ...merge(running, peak, Math.max), ...spec.resources?.requests }, spec.overhead);
}

/** Namespaces that are chosen by their labels are left out, which errs towards finding room. */
function aversionsOf(term: z.infer<typeof antiAffinity>, own: string): Aversion[] {
  const { labelSelector: selector, namespaces, namespaceSelector, topologyKey: topology } = term;
  if (!selector) return [];
  if (namespaceSelector?.length === 0) return [{ selector, topology }];
  const named = namespaceSelector || namespaces.length ? namespaces : [own];
  return named.map((namespace) => ({ selector, topology, namespace }));
}

export const needsOf = (spec: Spec, namespace: string): Needs => ({
  requests: requestsOf(spec),
  tolerations: spec.tolerations.map(({ key, operator, value, effect }) => ({
    key,
    effect,
    value: operator === "Exists" ? undefined : value,
  })),
  nodes: (spec.affinity?.nodeAffinity ?? [[]]).map((term) => [...term, ...selectorOf(spec.nodeSelector)]),
  aversions: spec.affinity?.podAntiAffinity?.flatMap((term) => aversionsOf(term, namespace)) ?? [],
  priority: spec.priority,
});
