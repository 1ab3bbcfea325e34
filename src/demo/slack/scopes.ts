/** The bot scopes that admit each method: any one of them does. A method that is left out needs none. */
const NEEDS: Record<string, string[]> = {
  "chat.postMessage": ["chat:write"],
  "chat.postEphemeral": ["chat:write"],
  "chat.update": ["chat:write"],
  "files.getUploadURLExternal": ["files:write"],
  "files.completeUploadExternal": ["files:write"],
  "usergroups.users.list": ["usergroups:read"],
  "users.info": ["users:read"],
  "conversations.history": ["channels:history", "groups:history"],
  "conversations.replies": ["channels:history", "groups:history"],
};

export const ALL_SCOPES: readonly string[] = ["commands", ...new Set(Object.values(NEEDS).flat())];

export const admits = (scopes: readonly string[], method: string): boolean =>
  NEEDS[method]?.some((scope) => scopes.includes(scope)) ?? true;
