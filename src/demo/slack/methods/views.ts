import { z } from "zod";
import { SECOND } from "../../../runtime/clock.ts";
import { parseView } from "../blocks.ts";
import { TIER_4 } from "../rate-limits.ts";
import { Refusal } from "../refusal.ts";
import type { TicketRules, Tickets } from "../tickets.ts";
import { json, wireView } from "../wire.ts";
import type { Workspace } from "../workspace.ts";
import { type Methods, method } from "./method.ts";

export const TRIGGER_RULES: TicketRules = {
  uses: 1,
  lifeMs: 3 * SECOND,
  errors: { unknown: "invalid_trigger_id", usedUp: "exchanged_trigger_id", expired: "expired_trigger_id" },
};

/** A trigger stands for the id of the user who acted. */
export function viewMethods(workspace: Workspace, triggers: Tickets<string>): Methods {
  return {
    "views.open": method(TIER_4, z.object({ trigger_id: z.string(), view: json }), (args) => {
      const view = parseView(args.view);
      return { view: wireView(workspace.show(triggers.redeem(args.trigger_id), view)) };
    }),

    "views.update": method(
      TIER_4,
      z.object({ view_id: z.string(), hash: z.string().optional(), view: json }),
      ({ view_id, hash, view }) => {
        const open = [...workspace.modals].find(([, modal]) => modal.id === view_id);
        if (!open) throw new Refusal("not_found", view_id);
        const [user, modal] = open;
        if (hash && hash !== modal.hash) throw new Refusal("hash_conflict");
        return { view: wireView(workspace.show(user, parseView(view), view_id)) };
      },
    ),
  };
}
