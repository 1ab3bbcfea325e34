import type { z } from "zod";
import { SECOND } from "../runtime/clock.ts";
import { list, named, section } from "./shapes.ts";
import * as values from "./values.ts";

const objectName = values.matching(/^[a-z\d]([a-z\d.-]{0,61}[a-z\d])?$/, "a name as kubectl get clusters -A shows it");
const version = values.matching(/^v1\.\d{1,3}\.\d{1,3}$/, "a version such as v1.30.9, with no +rke2 suffix");
const image = values.matching(/^\P{Cc}{1,500}$/u, "an image's name or ID, as the machine template has it");

/** Where a workload cluster's objects are in the management cluster, and how its machines are replaced. */
export const capiSection = section({
  /** Left out: the cluster's name in upkeel.yaml. */
  cluster: objectName.optional(),
  namespace: objectName.default("default"),
  /** For images whose name does not hold the version: each family of them, by version. */
  images: list(named(version, image, "a line for each version, such as v1.30.9: ami-0abc"), "a list", 20).default([]),
  /** Left out: true where the objects carry the marks of Argo CD or Flux. */
  gitOps: values.flag.optional(),
  machineTimeout: values.duration.prefault("30m"),
  syncTimeout: values.duration.prefault("1h"),
});

export type CapiConfig = z.output<typeof capiSection>;

/** The section in the file's own terms. */
export const printCapi = (capi: CapiConfig) => ({
  ...capi,
  machineTimeout: `${capi.machineTimeout / SECOND}s`,
  syncTimeout: `${capi.syncTimeout / SECOND}s`,
});
