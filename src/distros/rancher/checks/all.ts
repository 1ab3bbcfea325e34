import type { Check } from "../../../checks/check.ts";
import { access, readiness } from "../../rollout/checks.ts";
import { charts } from "./charts.ts";
import { etcd, shape } from "./datastore.ts";
import { installation, space } from "./machines.ts";
import { settings } from "./settings.ts";
import type { Subject } from "./subject.ts";

export const RANCHER_CHECKS: Check<Subject>[] = [access, readiness, installation, space, shape, etcd, settings, charts];
