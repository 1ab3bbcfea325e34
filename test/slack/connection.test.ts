import { once } from "node:events";
import { createServer } from "node:http";
import { SocketModeReceiver } from "@slack/bolt";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { systemClock } from "../../src/runtime/clock.ts";
import { createLog } from "../../src/runtime/log.ts";
import { botClient, clientOptions, slackLogger } from "../../src/slack/client.ts";
import { createConnection } from "../../src/slack/connection.ts";

test("told of a refresh, the bot opens a new socket and answers on the old one until Slack ends it", async () => {
  const server = createServer((_, response) => {
    const url = `ws://127.0.0.1:${server.address().port}/`;
    response.end(JSON.stringify({ ok: true, team_id: "T0HOME", user_id: "U0BOT", url }));
  }).listen(0, "127.0.0.1");
  const sockets = new WebSocketServer({ server });
  sockets.on("connection", (socket) => socket.send(JSON.stringify({ type: "hello" })));
  await once(server, "listening");
  const env = { SLACK_BOT_TOKEN: "xoxb-1", SLACK_API_URL: `http://127.0.0.1:${server.address().port}/` };
  const { client: socket } = new SocketModeReceiver({
    ...{ appToken: "xapp-1", logger: slackLogger(), autoReconnectEnabled: false },
    installerOptions: { clientOptions: clientOptions(env) },
  });
  socket.on("slash_commands", ({ ack }) => ack());
  const connection = createConnection({ client: botClient(env), socket, clock: systemClock, log: createLog("silent") });
  onTestFinished(async () => {
    await connection.close();
    server.close().closeAllConnections();
  });
  await connection.open();

  for (const reason of ["warning", "refresh_requested"]) {
    const [old] = sockets.clients;
    old.send(JSON.stringify({ type: "disconnect", reason }));
    await once(sockets, "connection");
    expect(old.readyState).toBe(old.OPEN);
    old.send(JSON.stringify({ type: "slash_commands", envelope_id: reason, payload: {} }));
    expect(JSON.parse(await once(old, "message").then(([frame]) => frame)).envelope_id).toBe(reason);
    old.send(JSON.stringify({ type: "disconnect", reason: "refresh_requested" }));
    await once(old, "close");
    expect(sockets.clients.size).toBe(1);
  }
});
