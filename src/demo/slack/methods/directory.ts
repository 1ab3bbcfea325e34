import { z } from "zod";
import { TIER_2, TIER_4 } from "../rate-limits.ts";
import { Refusal } from "../refusal.ts";
import { APP, type Workspace } from "../workspace.ts";
import { type Methods, method } from "./method.ts";

export function directoryMethods(workspace: Workspace, origin: string): Methods {
  return {
    "auth.test": method(TIER_4, z.object({}), () => ({
      url: `${origin}/`,
      team: "Stand-in",
      team_id: APP.teamId,
      user: "upkeel",
      user_id: APP.botUserId,
      bot_id: APP.botId,
      is_enterprise_install: false,
    })),

    "users.info": method(TIER_4, z.object({ user: z.string() }), (args) => {
      const { id, name, tz, teamId = APP.teamId, guest = false, deleted = false } = workspace.user(args.user);
      const profile = { real_name: name, display_name: name };
      const standing = { deleted, is_bot: false, is_restricted: guest, is_ultra_restricted: false };
      return { user: { id, name, real_name: name, tz, team_id: teamId, profile, ...standing } };
    }),

    "usergroups.users.list": method(TIER_2, z.object({ usergroup: z.string() }), ({ usergroup }) => {
      const group = workspace.directory.groups?.find((each) => each.id === usergroup);
      if (!group) throw new Refusal("no_such_subteam", usergroup);
      return { users: group.users };
    }),
  };
}
