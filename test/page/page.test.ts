import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startChat } from "../../src/demo/chat/chat.ts";
import {
  APPROVER,
  actions,
  button,
  CHANNEL,
  input,
  modal,
  mrkdwn,
  option,
  plain,
  REQUESTER,
  section,
  startWorkspace,
  users,
} from "../demo/slack-app.ts";
import { launchBrowser, openChat, PHONE } from "./browser.ts";

let browser = null;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

async function start(options) {
  const workspace = await startWorkspace();
  const app = await workspace.startApp();
  const chat = await startChat({ standIn: workspace.slack, users, channel: CHANNEL, suggestions: ["/upgrade status"] });
  const opened = await openChat(browser, chat.url, options);
  onTestFinished(async () => {
    await opened.page.close();
    await chat.close();
    expect([...opened.errors, ...workspace.slack.refusals()]).toEqual([]);
  });
  return { ...workspace, ...opened, app, chat };
}

test("typed and suggested commands are answered to the user who sent them", async () => {
  const { app, page, channel, type, press, actAs, sees } = await start();
  app.command("/upgrade", ({ ack, command }) => ack(`${command.user_name} asked for ${command.text}`));
  await type("/upgrade prod v1.30.9");
  await sees("requester asked for prod v1.30.9");
  await sees("Only visible to you");
  await actAs("approver");
  await press("/upgrade status");
  await sees("approver asked for status");
  expect(await channel.innerText()).not.toContain("requester asked");
  await type("hello");
  await sees("Only /upgrade works here");
  expect(await page.getByLabel("Message").inputValue()).toBe("hello");
});

test("a button asks first, and the card is then edited in place", async () => {
  const { app, client, post, channel, dialog, press, actAs, sees } = await start();
  const confirm = { title: plain("Upgrade prod?"), text: mrkdwn("It *starts now*."), confirm: plain("Go") };
  const { ts } = await post({ blocks: [section("Needs approval"), actions(button("Approve", { confirm }))] });
  const clicks = [];
  app.action("Approve", async ({ ack, body }) => {
    clicks.push(body.user.id);
    await ack();
    await client.chat.update({ channel: CHANNEL, ts, text: `Approved by <@${body.user.id}>` });
  });
  await press("Approve");
  await press("Cancel", dialog);
  await actAs("approver");
  await press("Approve");
  await press("Go", dialog);
  await sees("Approved by @approver");
  expect(clicks).toEqual([APPROVER]);
  expect(await channel.locator("article").count()).toBe(1);
});

test("a click confirmed after its button changed approves nothing", async () => {
  const { client, post, page, dialog, press, sees } = await start();
  const card = (value) => [section(value), actions(button("Approve", { value, confirm: { text: plain("Sure?") } }))];
  const { ts } = await post({ blocks: card("first plan") });
  await press("Approve");
  await client.chat.update({ channel: CHANNEL, ts, text: "text", blocks: card("second plan") });
  await sees("second plan");
  await press("Yes", dialog);
  expect(await page.locator("#problem:visible").innerText()).toContain("That button changed");
});

test("a form keeps what was entered when the app objects, and closes once accepted", async () => {
  const { app, slack, dialog, type, press, sees } = await start();
  const options = [option("revert"), option("restore")];
  const view = modal(
    input("cluster", { type: "static_select", action_id: "a", options: [option("prod"), option("dev")] }),
    input("route", { type: "radio_buttons", action_id: "a", options, initial_option: options[0] }),
    input("also", { type: "checkboxes", action_id: "a", options: [option("notify")] }, { optional: true }),
    input("name", { type: "plain_text_input", action_id: "a" }),
  );
  app.command("/upgrade", ({ ack, body, client }) =>
    ack().then(() => client.views.open({ trigger_id: body.trigger_id, view })),
  );
  let state = {};
  app.view("form", ({ ack, view }) => {
    state = view.state.values;
    return state.name.a.value === "dev" ? ack() : ack({ response_action: "errors", errors: { name: "Type dev." } });
  });

  await type("/upgrade");
  await press("Cancel", dialog);
  await slack.until(() => !slack.modal(REQUESTER));
  await type("/upgrade");
  await dialog.getByLabel("cluster").selectOption("dev");
  await dialog.getByLabel("restore").check();
  await dialog.getByLabel("notify").check();
  await dialog.getByLabel("name").fill("prod");
  await press("Send", dialog);
  await sees("Type dev.", dialog);
  await dialog.getByLabel("name").fill("dev");
  await press("Send", dialog);
  await dialog.waitFor({ state: "detached" });
  expect(state).toMatchObject({
    cluster: { a: { selected_option: { value: "dev" } } },
    route: { a: { selected_option: { value: "restore" } } },
    also: { a: { selected_options: [{ value: "notify" }] } },
  });
});

test("the newest card's thread is open beside it, and a permalink opens another", async () => {
  const { client, post, page, channel, thread, press, sees } = await start();
  const older = await post({ text: "older card" });
  await post({ text: "older reply", thread_ts: older.ts });
  const { permalink } = await client.chat.getPermalink({ channel: CHANNEL, message_ts: older.ts });
  const newer = await post({ text: `newer card after <${permalink}|the last run>` });
  await client.filesUploadV2({ channel_id: CHANNEL, thread_ts: newer.ts, filename: "kubelet.log", content: "<b>log" });

  const [file] = await Promise.all([page.waitForEvent("popup"), thread.getByText("kubelet.log").click()]);
  expect(await file.locator("body").innerText()).toBe("<b>log");
  const [left, right] = [await channel.boundingBox(), await thread.boundingBox()];
  expect(right.x).toBeGreaterThanOrEqual(left.x + left.width);
  await page.getByRole("link", { name: "the last run" }).click();
  await sees("older reply", thread);
  await press("Close thread");
  expect(await thread.isVisible()).toBe(false);
});

test("on a phone the thread is under its card, and nothing scrolls sideways", async () => {
  const { post, page, channel, thread, sees } = await start({ viewport: PHONE });
  const long = "x".repeat(300);
  const { ts } = await post({ blocks: [{ type: "section", fields: [mrkdwn(long), mrkdwn(`\`${long}\``)] }] });
  await post({ thread_ts: ts, text: `\`\`\`${long}\`\`\` the end` });
  await sees("the end", thread);
  const card = await channel.locator("article").first().boundingBox();
  expect((await thread.boundingBox()).y).toBeGreaterThanOrEqual(card.y + card.height);
  const overflow = (nodes) => nodes.map((node) => node.scrollWidth - node.clientWidth);
  expect(await page.locator("html, #messages, #replies").evaluateAll(overflow)).toEqual([0, 0, 0]);
});

test("markup is drawn as Slack draws it, and all else stays text", async () => {
  const { post, channel, sees } = await start();
  const cases = [
    ["*a _b_* ~c~ snake_case_name 2*3*4", "<b>a <i>b</i></b> <s>c</s> snake_case_name 2*3*4"],
    ["*on `w_1 *x* :x:`*", "<b>on <code>w_1 *x* :x:</code></b>"],
    ["a\n```\n*b* &lt;c&gt;\n```\nd", "a<pre>*b* &lt;c&gt;</pre>d"],
    ["> a\n&gt; b\nc", "<blockquote>a\nb</blockquote>c"],
    ["_:white_check_mark: 10:30:00_ :unheard_of:", "<i>✅ 10:30:00</i> :unheard_of:"],
    ["<!subteam^S0ONCALL><!here>", '<span class="mention">@on-call</span><span class="mention">@here</span>'],
    [
      "<!date^1780711200^on {date_short_pretty} {date_num}|then> <!date^1^{nope}|then>",
      "on Jun 6, 2026 2026-06-06 then",
    ],
    [
      "<https://example.com/?a_b_c&amp;d|docs>",
      '<a href="https://example.com/?a_b_c&amp;d" target="_blank" rel="noreferrer">docs</a>',
    ],
    ["&lt;!channel&gt; &amp;lt;", "&lt;!channel&gt; &amp;lt;"],
    ["<img src=x onerror=alert(1)>", "&lt;img src=x onerror=alert(1)&gt;"],
    ["<javascript:alert(1)|open>", "&lt;javascript:alert(1)|open&gt;"],
  ];
  await post({ blocks: cases.map(([text]) => section(text)) });
  await sees("javascript");
  const drawn = await channel.locator(".text").evaluateAll((nodes) => nodes.map((node) => node.innerHTML));
  expect(drawn).toEqual(cases.map(([, html]) => html));
});

test("the page says when upkeel has stopped", async () => {
  const { chat, page, type } = await start();
  await chat.close();
  await type("/upgrade status");
  await page.getByRole("alert").waitFor();
  expect(await page.getByRole("alert").innerText()).toContain("did not answer");
  expect(await page.getByRole("status").innerText()).toContain("Lost the connection");
});
