import { readdir, readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { extname } from "node:path";
import { text } from "node:stream/consumers";
import { messageOf, UpkeelError } from "../../runtime/errors.ts";
import { closeServer, listenOnLoopback } from "../slack/loopback.ts";
import { act, type Room } from "./actions.ts";
import { streamScenes } from "./feed.ts";
import { objectionTo, SECURITY_HEADERS } from "./guard.ts";

const ASSETS = new URL("../../../assets/chat/", import.meta.url);
const MEDIA_TYPES: Record<string, string> = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
};

interface ChatOptions extends Room {
  /** Any free one when 0 or left out. */
  port?: number;
}

interface Chat {
  url: string;
  close(): Promise<void>;
}

function send(response: ServerResponse, status: number, body: string | Buffer, type = "text/plain"): void {
  response.writeHead(status, { "content-type": `${type}; charset=utf-8` }).end(body);
}

/** Serves a chat page for one channel of the stand-in, on 127.0.0.1. */
export async function startChat({ port = 0, ...room }: ChatOptions): Promise<Chat> {
  const assets = await readdir(ASSETS);

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const objection = objectionTo(request);
    if (objection) return send(response, objection.status, objection.error);

    const { pathname, searchParams } = new URL(request.url ?? "/", "http://127.0.0.1");
    const name = pathname.slice(1) || "index.html";
    if (request.method === "POST" && name === "actions") {
      await act(room, await text(request));
      return send(response, 200, "");
    }
    if (assets.includes(name)) {
      return send(response, 200, await readFile(new URL(name, ASSETS)), MEDIA_TYPES[extname(name)]);
    }
    const user = room.users.find(({ id }) => id === searchParams.get("user")) ?? room.users[0];
    if (name === "events" && user) return streamScenes(room, user.id, response);
    const file = room.standIn.files().find(({ id }) => name === `files/${id}`);
    return file ? send(response, 200, file.content) : send(response, 404, "There is no such page.");
  }

  const server = createServer((request, response) => {
    response.setHeaders(SECURITY_HEADERS);
    serve(request, response).catch((error) => send(response, 400, messageOf(error)));
  });
  const bound = await listenOnLoopback(server, port).catch((cause) => {
    const message = `Could not serve the chat page on port ${port}: ${messageOf(cause)}.`;
    throw new UpkeelError("chat-port", message, { fix: "Choose another port.", cause });
  });
  return { url: `http://127.0.0.1:${bound}/`, close: () => closeServer(server) };
}
