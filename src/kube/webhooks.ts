import { z } from "zod";
import type { Labels } from "../facts/labels.ts";
import type { Webhook } from "../facts/webhook.ts";
import type { KubeApi } from "./api.ts";
import { list, metadata } from "./calls.ts";
import { labelSelector } from "./selectors.ts";

const names = z.array(z.string()).default([]);

const webhook = z.object({
  name: z.string(),
  failurePolicy: z.string().default("Fail"),
  clientConfig: z.object({ service: z.object({ namespace: z.string(), name: z.string() }).optional() }),
  rules: z
    .array(z.object({ operations: names, apiGroups: names, resources: names, scope: z.string().default("*") }))
    .default([]),
  namespaceSelector: labelSelector.default([]),
  objectSelector: labelSelector.default([]),
  matchConditions: z.array(z.unknown()).default([]),
});

const configuration = z
  .object({ metadata, webhooks: z.array(webhook).default([]) })
  .transform(({ metadata, webhooks }) =>
    webhooks.flatMap(({ clientConfig: { service }, ...one }): Webhook[] =>
      service && one.failurePolicy === "Fail"
        ? [
            {
              name: `webhook ${one.name} of ${metadata.name}`,
              service,
              rules: one.rules,
              namespaces: one.namespaceSelector,
              objects: one.objectSelector,
              conditional: one.matchConditions.length > 0,
            },
          ]
        : [],
    ),
  );

export async function listClosedWebhooks(api: KubeApi): Promise<Webhook[]> {
  const lists = ["validating", "mutating"].map((kind) =>
    list(api, `/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations`, configuration),
  );
  return (await Promise.all(lists)).flat(2);
}

const namespace = z
  .object({ metadata })
  .transform(({ metadata }): [string, Labels] => [metadata.name, metadata.labels]);

export const listNamespaceLabels = async (api: KubeApi): Promise<Map<string, Labels>> =>
  new Map(await list(api, "/api/v1/namespaces", namespace));
