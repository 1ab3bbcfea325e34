import type { ServerResponse } from "node:http";
import type { Room } from "./actions.ts";

/** Everything that one user sees. */
function sceneFor({ standIn, users, channel, suggestions, command = "/upgrade" }: Room, user: string) {
  const { directory } = standIn;
  const top = standIn.messages(channel).filter((each) => !each.thread_ts);
  const own = standIn.ephemerals(user).filter((each) => each.channel === channel);
  const named = [...directory.users, ...(directory.groups ?? []), ...directory.channels];
  return {
    user,
    users,
    channel,
    command,
    suggestions,
    names: Object.fromEntries([[standIn.botUserId, "upkeel"], ...named.map(({ id, name }) => [id, name])]),
    messages: [...top, ...top.flatMap(standIn.thread), ...own]
      .sort((a, b) => Number(a.ts) - Number(b.ts))
      .map(({ files = [], ...message }) => ({
        ...message,
        files: files.map(({ content, ...file }) => ({ ...file, bytes: Buffer.byteLength(content) })),
      })),
    modal: standIn.modal(user),
  };
}

/** Sends the user's scene as a server-sent event, now and whenever it changes. */
export function streamScenes(room: Room, user: string, response: ServerResponse): void {
  let sent = "";
  function send() {
    // Each scene is whole, so a slow reader may miss all but the last.
    if (response.writableNeedDrain) return;
    const scene = JSON.stringify(sceneFor(room, user));
    if (scene !== sent) response.write(`data: ${scene}\n\n`);
    sent = scene;
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.on("drain", send).on("close", room.standIn.onChange(send));
  send();
}
