import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { onTestFinished } from "vitest";

/** Starts `upkeel demo` and resolves once it has printed its page's address. */
export async function startDemo(bin, options) {
  const child = spawn(bin, ["demo", "--port", "0"], { ...options, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  onTestFinished(() => child.kill("SIGKILL") && exited);
  for await (const line of createInterface({ input: child.stdout })) {
    const [url] = line.match(/http:\/\/127\.0\.0\.1:\d+\//) ?? [];
    if (url) return { url, interrupt: () => child.kill("SIGINT") && exited };
  }
  throw new Error(`The demo printed no address, and ended with ${await exited}.`);
}

/** The chat page's HTTP API, as its script uses it. */
export const chatAt = (url) => ({
  async act(action) {
    const headers = { "content-type": "application/json" };
    const response = await fetch(new URL("actions", url), { method: "POST", headers, body: JSON.stringify(action) });
    if (!response.ok) throw new Error(await response.text());
  },

  /** Follows the first user's scenes until `find` gives something for one. */
  async until(find) {
    const response = await fetch(new URL("events", url), { signal: AbortSignal.timeout(180_000) });
    const input = Readable.fromWeb(response.body);
    let scene: unknown;
    try {
      for await (const line of createInterface({ input })) {
        if (!line.startsWith("data: ")) continue;
        scene = JSON.parse(line.slice("data: ".length));
        const found = find(scene);
        if (found) return found;
      }
      throw new Error("The demo closed the stream.");
    } catch (cause) {
      throw new Error(`Waited in vain for ${find}. The page shows ${JSON.stringify(scene)}`, { cause });
    } finally {
      input.destroy();
    }
  },
});
