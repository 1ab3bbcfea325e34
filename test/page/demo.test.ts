import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchBrowser, openChat, PHONE } from "./browser.ts";

let [browser, demo, printed] = [null, null, ""];

beforeAll(async () => {
  // The demo has to ignore all of these, any of which would stop `upkeel serve`.
  const env = { ...process.env, DATABASE_URL: "not a URL", SLACK_API_URL: "not a URL", SLACK_BOT_TOKEN: "wrong" };
  demo = spawn(process.execPath, ["--import", "tsx", "src/cli/main.ts", "demo", "--port", "0"], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  browser = await launchBrowser();
  while (!printed.includes("Ctrl-C")) printed += (await once(demo.stdout, "data"))[0];
});

afterAll(async () => {
  await browser.close();
  demo.kill("SIGINT");
  expect(await once(demo, "exit")).toEqual([0, null]);
});

async function open(options) {
  const chat = await openChat(browser, /http:\/\/127\.0\.0\.1:\d+\//.exec(printed)[0], options);
  chat.page.setDefaultTimeout(75_000);
  onTestFinished(async () => {
    await chat.page.close();
    expect(chat.errors).toEqual([]);
  });
  return chat;
}

test("prod is upgraded once a second person approves", async () => {
  const { channel, press, actAs, sees } = await open();
  expect(printed).toContain("simulated");
  await press("/upgrade prod v1.30.9");
  await sees("Drains will lose the emptyDir data of 2 pods");
  await press("Approve");
  await sees("someone else must approve it");
  expect(await channel.innerText()).toContain("Needs approval");
  await actAs("approver");
  await press("Approve");
  await sees(/Took: \d+ (s|min)/, channel);
  expect(await channel.innerText()).toContain("Succeeded");
});

test("staging fails with a named cause, and is rolled back from the form", async () => {
  const { channel, dialog, press, actAs, sees } = await open();
  await press("/upgrade staging v1.30.9");
  await actAs("approver");
  await press("Approve");
  await sees("Failed on w2", channel);
  await sees("Swap is on", channel);
  await press("Roll back", channel);
  await sees("Puts the v1.29.4 kubelet back on 2 nodes", dialog);
  await press("Roll back", dialog);
  await sees("has begun", dialog);
  await press("Close", dialog);
  await sees(/Rolled back/, channel);
});

test("on a phone, a group is asked for in the form and patched on one approval", async () => {
  const { page, channel, dialog, type, press, actAs, sees } = await open({ viewport: PHONE });
  await type("/upgrade");
  await dialog.getByLabel("Cluster").selectOption("shops");
  await press("Request", dialog);
  await sees("Its card is in the channel", dialog);
  await press("Close", dialog);
  await sees("Each cluster's plan is in the thread", channel);
  await actAs("approver");
  await press("Approve");
  await sees("Under way", channel);
  await channel.getByText("Done", { exact: true }).waitFor({ timeout: 150_000 });
  for (const distribution of ["k3s", "capi", "sealos", "rke2"]) await sees(` · ${distribution} · `, channel);
  expect(await channel.evaluate((list) => list.scrollWidth - list.clientWidth)).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);
});
