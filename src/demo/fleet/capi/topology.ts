import { z } from "zod";
import { compare, minor } from "../releases.ts";
import type { Instance } from "./cloud.ts";
import { CORE, machineTemplate, type Shape, TEMPLATE, templateOf } from "./manifests.ts";
import { type ApiObject, type Objects, resourceOf } from "./objects.ts";
import { isUpgrading } from "./rollouts.ts";
import { clusterSpec, type Group, groupOf, imageOf, type Specs, specsOf } from "./specs.ts";

const TEMPLATES = resourceOf(TEMPLATE);

/** The ClusterClass controller: the control plane, then one MachineDeployment at a time unless it is deferred. */
export function reconcileTopology(objects: Objects, shape: Shape, specs: Specs, all: readonly Instance[]): void {
  const { topology, controlPlane, deployments } = specs;
  if (!topology) return;
  const { version } = topology;
  const image = z
    .string()
    .optional()
    .parse(topology.variables.find(({ name }) => name === "image")?.value);

  function raise(group: Group): void {
    const rotates = imageOf(objects.get(TEMPLATES, group.template)) !== image;
    const infrastructureRef = { name: rotates ? `${group.name}-${image?.replace(/\W/g, "-")}` : group.template };
    if (!objects.get(TEMPLATES, infrastructureRef.name))
      objects.create(templateOf(shape, infrastructureRef.name, image));
    const spec = group.controlPlane
      ? { version, ...machineTemplate(shape, { infrastructureRef }) }
      : { template: { spec: { version, infrastructureRef } } };
    objects.patch(group.object, { spec });
  }

  const used = new Set([controlPlane, ...deployments, ...all].map(({ template }) => template));
  for (const { metadata } of objects.list(TEMPLATES))
    if (!used.has(metadata.name)) objects.remove(TEMPLATES, metadata.name);

  const due = topology.workers.machineDeployments
    .filter(({ metadata }) => !(`topology.${CORE}/defer-upgrade` in metadata.annotations))
    .flatMap(({ name }) => deployments.filter(({ entry }) => entry === name));
  const next = [controlPlane, ...due].find((group) => group.version !== version);
  if (next && ![controlPlane, ...deployments].some((group) => isUpgrading(group, all))) raise(next);
}

const bare = (version: string): string => version.replace(/\+.*/, "");

/** The validating webhooks, in their own words. RKE2ControlPlane's checks no version change at all. */
export function denial(objects: Objects, shape: Shape, all: readonly Instance[], before: ApiObject, after: ApiObject) {
  if (after.kind === "KubeadmControlPlane") {
    const [from, to] = [groupOf(before).version, groupOf(after).version];
    return minor(to) - minor(from) > 1 ? `cannot update Kubernetes version from ${from} to ${to}` : undefined;
  }
  if (after.kind !== "Cluster") return undefined;
  const [from, to] = [before, after].map(({ spec }) => clusterSpec.parse(spec).topology?.version);
  if (!from || !to || from === to) return undefined;
  if (compare(bare(to), bare(from)) < 0) return `version cannot be decreased from "${from}" to "${to}"`;
  if (minor(to) - minor(from) > 1) return `version cannot be increased from "${from}" to "${to}"`;
  const { controlPlane, deployments } = specsOf(objects, shape);
  const lagging = [controlPlane, ...deployments].find((group) => group.version !== from || isUpgrading(group, all));
  return lagging && `version cannot be changed: ${lagging.name} is still completing a previous upgrade`;
}
