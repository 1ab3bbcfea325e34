import type { Check } from "../../../checks/check.ts";
import { endpoint, health, initialised, providerIds } from "./control-plane.ts";
import { disks } from "./losses.ts";
import { holds, limits, strays, terms } from "./rollouts.ts";
import { settings } from "./settings.ts";
import { gitOps, images } from "./sources.ts";
import type { CapiSubject } from "./subject.ts";

export const CAPI_CHECKS: Check<CapiSubject>[] = [
  terms,
  gitOps,
  settings,
  initialised,
  providerIds,
  health,
  endpoint,
  holds,
  limits,
  images,
  disks,
  strays,
];
