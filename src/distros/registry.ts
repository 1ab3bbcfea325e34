import type { ClusterConfig } from "../config/config.ts";
import { UpkeelError } from "../runtime/errors.ts";
import type { OpenDriver } from "./driver.ts";
import { openKubeadm } from "./kubeadm/driver.ts";

const DRIVERS = new Map<string, OpenDriver>([["kubeadm", openKubeadm]]);

export function driverFor({ name, distribution = "kubeadm" }: ClusterConfig): OpenDriver {
  const driver = DRIVERS.get(distribution);
  if (driver) return driver;
  throw new UpkeelError("unknown-distribution", `${name}: upkeel cannot upgrade a "${distribution}" cluster.`, {
    fix: `It supports ${[...DRIVERS.keys()].join(", ")}.`,
  });
}
