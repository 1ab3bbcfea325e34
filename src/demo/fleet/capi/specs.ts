import { z } from "zod";
import { CORE, type Shape } from "./manifests.ts";
import { type ApiObject, type Objects, resourceOf } from "./objects.ts";

/** What the controllers read of their objects. Nothing is shared with the driver, so that each checks the other. */

const named = z.object({ name: z.string() });
const strings = z.record(z.string(), z.string()).default({});
const rollingUpdate = z.object({ maxSurge: z.number().default(1), maxUnavailable: z.number().default(0) }).prefault({});
const strategy = z.object({ rollingUpdate }).optional();

const groupSpec = z.object({
  paused: z.boolean().default(false),
  replicas: z.number(),
  version: z.string().optional(),
  machineTemplate: z
    .object({ infrastructureRef: named.optional(), spec: z.object({ infrastructureRef: named }).optional() })
    .optional(),
  template: z.object({ spec: z.object({ version: z.string(), infrastructureRef: named }) }).optional(),
  strategy,
  rolloutStrategy: strategy,
  rollout: z.object({ strategy }).optional(),
});

function readGroup(object: ApiObject) {
  const { machineTemplate, template, ...spec } = groupSpec.parse(object.spec);
  const { name, annotations, labels } = object.metadata;
  return {
    ...{ object, name, annotations, replicas: spec.replicas, controlPlane: !template },
    ...rollingUpdate.parse((spec.rollout?.strategy ?? spec.strategy ?? spec.rolloutStrategy)?.rollingUpdate),
    paused: spec.paused || `${CORE}/paused` in annotations,
    entry: labels[`topology.${CORE}/deployment-name`],
    version: z.string().parse(template?.spec.version ?? spec.version),
    template: named.parse((template?.spec ?? machineTemplate?.spec ?? machineTemplate)?.infrastructureRef).name,
  };
}

export type Group = ReturnType<typeof readGroup>;

/** Objects are replaced and never changed, and the controllers look at them after every event. */
function once<T>(read: (object: ApiObject) => T): (object: ApiObject) => T {
  const known = new WeakMap<ApiObject, T>();
  return (object) => {
    const found = known.get(object) ?? read(object);
    known.set(object, found);
    return found;
  };
}

export const groupOf = once(readGroup);

const entry = named.extend({ metadata: z.object({ annotations: strings }).prefault({}) });

export const clusterSpec = z.object({
  paused: z.boolean().default(false),
  controlPlaneEndpoint: z.object({ host: z.string() }),
  topology: z
    .object({
      version: z.string(),
      variables: z.array(named.extend({ value: z.unknown() })).default([]),
      workers: z.object({ machineDeployments: z.array(entry) }),
    })
    .optional(),
});

const clusterOf = once(({ spec }) => clusterSpec.parse(spec));

export function specsOf(objects: Objects, shape: Shape) {
  const cluster = objects.get("clusters", shape.name);
  const [controlPlane] = objects.list(resourceOf(shape.kind));
  if (!cluster || !controlPlane) throw new TypeError(`The simulated ${shape.name} has lost its objects.`);
  return {
    cluster,
    ...clusterOf(cluster),
    controlPlane: groupOf(controlPlane),
    deployments: objects.list("machinedeployments").map(groupOf),
  };
}

export type Specs = ReturnType<typeof specsOf>;

const withImage = z.object({ template: z.object({ spec: z.object({ image: z.string().optional() }) }) });

export const imageOf = (template: ApiObject | undefined): string | undefined =>
  withImage.safeParse(template?.spec).data?.template.spec.image;
