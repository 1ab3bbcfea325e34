import { coversOf } from "../facts/cover.ts";
import { append, selectorOf, selects } from "../facts/labels.ts";
import type { Pod } from "../facts/pod.ts";
import { catches, type Webhook, type Write } from "../facts/webhook.ts";
import { listServices } from "../kube/system.ts";
import { listClosedWebhooks, listNamespaceLabels } from "../kube/webhooks.ts";
import type { Check } from "./check.ts";
import { type Concerned, type Finding, finding } from "./finding.ts";
import { drainStages, simulatedDrains } from "./simulated-drains.ts";
import type { Subject } from "./subject.ts";
import { neededWrites, startOf } from "./writes.ts";

/** The ready pods behind each webhook. One whose Service has no selector is served from somewhere that cannot be seen. */
async function backendsOf({ api, facts }: Subject, webhooks: readonly Webhook[]): Promise<[Webhook, Pod[]][]> {
  const services = new Map((await listServices(api)).map((one) => [`${one.namespace}/${one.name}`, one]));
  const ready = new Map<string, Pod[]>();
  for (const pod of facts.pods) if (pod.ready && !pod.terminating) append(ready, pod.namespace, pod);
  return webhooks.flatMap((webhook): [Webhook, Pod[]][] => {
    const { namespace, name } = webhook.service;
    const service = services.get(`${namespace}/${name}`);
    if (!service) return [[webhook, []]];
    if (!service.selector) return [];
    const selector = selectorOf(service.selector);
    return [[webhook, ready.get(namespace)?.filter(({ labels }) => selects(selector, labels)) ?? []]];
  });
}

/** Whether the plan may evict them all before a replacement is ready, with no budget to keep one. */
function allDownAtOnce(subject: Subject): (pods: readonly Pod[]) => boolean {
  const [evicted, covers] = [new Set(subject.evicted), coversOf(subject.facts)];
  const stages = drainStages(subject).map(({ nodes, limit }) => ({ nodes: new Set(nodes), limit }));
  return (pods) => {
    const homes = [...new Set(pods.map(({ node = "" }) => node))];
    return (
      pods.every((pod) => evicted.has(pod)) &&
      !pods.some((pod) => covers.get(pod)?.some(({ spare }) => spare < pods.length)) &&
      stages.some(({ nodes, limit }) => homes.length <= limit && homes.every((home) => nodes.has(home)))
    );
  };
}

async function run(subject: Subject): Promise<Finding[]> {
  const webhooks = await listClosedWebhooks(subject.api);
  if (!webhooks.length) return [];
  const [served, namespaces] = await Promise.all([backendsOf(subject, webhooks), listNamespaceLabels(subject.api)]);
  const [needed, goTogether] = [neededWrites(subject), allDownAtOnce(subject)];
  const found: Record<"down" | "stuck" | "brief" | "unsure", Concerned[]> = {
    down: [],
    stuck: [],
    brief: [],
    unsure: [],
  };
  for (const [webhook, pods] of served.filter(([, pods]) => !pods.length || goTogether(pods))) {
    const refuses = (writes: Write[]): boolean => writes.some((write) => catches(webhook, write, namespaces));
    const { name, service } = webhook;
    const refused = Object.entries(needed).filter(([, writes]) => refuses(writes));
    const what = refused.map(([purpose]) => purpose).join(", ");
    const one = { name, text: `${name} (Service ${service.namespace}/${service.name}; it checks ${what})` };
    const halts = refuses(needed.evictions) || refuses(needed["node updates"]) || refuses(needed.leases);
    if (!pods.length) {
      if (refused.length) found[webhook.conditional ? "unsure" : "down"].push(one);
    } else if (halts || refuses(needed["new pods"])) {
      const { alone } = await simulatedDrains(subject);
      const stuck = pods.every((pod) => refuses(startOf(pod)) || (halts && alone.has(pod)));
      found[stuck ? (webhook.conditional ? "unsure" : "stuck") : "brief"].push(one);
    }
  }
  const spread = "Run two replicas on different nodes under a PodDisruptionBudget";
  return [
    ...finding("admission-webhook-down", "judgement", found.down, (names) => ({
      summary: `No pod is ready behind the fail-closed ${names}, so the API server refuses writes that the upgrade needs.`,
      fix: "Bring its pods back, or delete the webhook if what installed it is gone.",
    })),
    ...finding("admission-webhook-down", "judgement", found.stuck, (names) => ({
      summary: `Drains could evict every pod behind the fail-closed ${names}, and it would then refuse what they need in order to return.`,
      fix: `${spread}, or set \`failurePolicy: Ignore\` for the upgrade.`,
    })),
    ...finding("admission-webhook-down", "warning", found.unsure, (names) => ({
      summary: `The fail-closed ${names} is down or would be during a drain. That stops the upgrade, unless its matchConditions exempt these writes.`,
      fix: `Read its matchConditions. ${spread}.`,
    })),
    ...finding("admission-webhook-down", "warning", found.brief, (names) => ({
      summary: `Drains could evict every pod behind the fail-closed ${names}. Those writes are refused until one is ready again.`,
      fix: `${spread}.`,
    })),
  ];
}

export const webhooks: Check<Subject> = {
  about: "admission webhooks",
  finds: {
    "admission-webhook-down":
      "A fail-closed webhook over writes that the upgrade needs has no ready pod, or would have none during a drain.",
  },
  run,
};
