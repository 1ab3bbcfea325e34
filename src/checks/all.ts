import { addons } from "./addons.ts";
import { badReleases } from "./bad-releases.ts";
import { budgets } from "./budgets.ts";
import type { Check } from "./check.ts";
import { cordons } from "./cordons.ts";
import { helmReleases } from "./helm-releases.ts";
import { losses } from "./losses.ts";
import { owners } from "./owners.ts";
import { removedApis } from "./removed-apis.ts";
import { room } from "./room.ts";
import { storage } from "./storage.ts";
import type { Subject } from "./subject.ts";
import { webhooks } from "./webhooks.ts";

/** The checks that do not depend on the distribution. */
export const SHARED_CHECKS: Check<Subject>[] = [
  budgets,
  room,
  webhooks,
  storage,
  losses,
  cordons,
  removedApis,
  helmReleases,
  addons,
  badReleases,
  owners,
];
