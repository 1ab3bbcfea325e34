import { once } from "node:events";
import { request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { startChat } from "../../src/demo/chat/chat.ts";
import { APPROVER, button, CHANNEL, REQUESTER, startWorkspace, users } from "./slack-app.ts";

async function start() {
  const workspace = await startWorkspace();
  const room = { standIn: workspace.slack, users, channel: CHANNEL, suggestions: [] };
  const { url, close } = await startChat(room);
  onTestFinished(close);
  const heard = [];
  (await workspace.startApp()).command("/upgrade", ({ ack, command }) => {
    heard.push(command.text);
    return ack("private answer");
  });

  async function send({ headers, action, path = "/actions", method = "POST" }) {
    const body = JSON.stringify({ type: "command", user: REQUESTER, text: " /Upgrade\u00a0status ", ...action });
    const sent = request(url, { path, method, headers: { "content-type": "application/json", ...headers } });
    const [response] = await once(sent.end(method === "POST" ? body : undefined), "response");
    return response.resume().statusCode;
  }
  return { url, room, heard, send };
}

test("a command from the page's own origin reaches the app", async () => {
  const { url, heard, send } = await start();
  expect(await send({ headers: { origin: new URL(url).origin } })).toBe(200);
  expect(heard).toEqual(["status"]);
});

test.each([
  ["a foreign Host", { headers: { host: "localhost.example.com" } }, 403],
  ["a read under a foreign Host", { method: "GET", path: "/events", headers: { host: "example.com" } }, 403],
  ["a foreign Origin", { headers: { origin: "https://example.com" } }, 403],
  ["another local site", { headers: { origin: "http://127.0.0.1:1" } }, 403],
  ["a sandboxed frame", { headers: { origin: "null" } }, 403],
  ["a post that needs no preflight", { headers: { "content-type": "text/plain; application/json" } }, 415],
  ["a body past the limit", { action: { text: "x".repeat(100_000) } }, 413],
  ["a user the page does not offer", { action: { user: "U0STRANGER" } }, 400],
  ["an unknown action", { action: { type: "delete" } }, 400],
  ["a click on a message that is gone", { action: { type: "click", ts: "1.1", button: button("a") } }, 400],
  ["a path outside the page's files", { method: "GET", path: "/..%2f..%2fpackage.json" }, 404],
])("refuses %s", async (_name, attempt, status) => {
  const { heard, send } = await start();
  expect(await send(attempt)).toBe(status);
  expect(heard).toEqual([]);
});

test("the page may load only its own files, and cannot be framed", async () => {
  const { headers } = await fetch((await start()).url);
  expect(headers.get("content-security-policy")).toMatch(/default-src 'self';.*frame-ancestors 'none'/);
});

test("a user's feed has their own ephemeral messages and nobody else's", async () => {
  const { url, send } = await start();
  await send({});
  async function firstScene(user) {
    for await (const chunk of (await fetch(`${url}events?user=${user}`)).body) return Buffer.from(chunk).toString();
  }
  expect(await firstScene(REQUESTER)).toContain("private answer");
  expect(await firstScene(APPROVER)).toContain('"messages":[]');
});

test("a port in use is named", async () => {
  const { url, room } = await start();
  const { port } = new URL(url);
  await expect(startChat({ ...room, port: Number(port) })).rejects.toThrow(`chat page on port ${port}`);
});
