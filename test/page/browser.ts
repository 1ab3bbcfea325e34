import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

export const DESKTOP = { width: 1200, height: 800 };
export const PHONE = { width: 375, height: 740 };

function findChromium() {
  try {
    return execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  } catch {
    throw new Error("No chromium on PATH. On Debian: apt-get install chromium fonts-noto-color-emoji");
  }
}

/** Playwright's own flags already turn off background networking, updates and sync. */
export const launchBrowser = () =>
  chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] });

/** Opens the chat page, with the ways a person uses it. `errors` collects script errors and breaches of the CSP. */
export async function openChat(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: DESKTOP, timezoneId: "UTC", ...options });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (line) => line.text().includes("Content Security Policy") && errors.push(line.text()));
  await page.goto(url);
  await page.getByRole("button", { pressed: true }).waitFor();

  return {
    page,
    errors,
    channel: page.locator("#messages"),
    thread: page.locator("#thread"),
    dialog: page.getByRole("dialog"),
    async type(line) {
      await page.getByLabel("Message").fill(line);
      await page.keyboard.press("Enter");
    },
    /** Presses the newest button with this label, waiting for one to appear. */
    press: (name, within = page) => within.getByRole("button", { name, exact: true }).last().click(),
    async actAs(name) {
      await page.locator("#users").getByRole("button", { name }).click();
      await page.getByRole("button", { name, pressed: true }).waitFor();
    },
    /** Waits for the text to show. */
    sees: (text, within = page) => within.getByText(text).last().waitFor(),
  };
}
