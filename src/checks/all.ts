import { budgets } from "./budgets.ts";
import type { Check } from "./check.ts";
import { cordons } from "./cordons.ts";
import { losses } from "./losses.ts";
import type { Subject } from "./subject.ts";

/** The checks that do not depend on the distribution. */
export const SHARED_CHECKS: Check<Subject>[] = [budgets, losses, cordons];
