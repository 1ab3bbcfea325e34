import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, readdir, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { buttonsIn } from "../../src/demo/slack/blocks.ts";
import { chatAt, startDemo } from "./demo.ts";

const ROOT = join(import.meta.dirname, "../..");

// A user's shell has neither this checkout's tools on its PATH nor Vitest's NODE_ENV.
const PATH = process.env.PATH.split(":").filter((each) => !each.includes("node_modules"));
const env = { ...process.env, PATH: PATH.join(":"), NODE_ENV: "production" };

const run = async (cwd, file, ...args) => (await promisify(execFile)(file, args, { cwd, env })).stdout;

async function scratch() {
  const directory = await mkdtemp(join(tmpdir(), "upkeel-package-"));
  onTestFinished(() => rm(directory, { recursive: true }));
  return directory;
}

/** What a clone would hold if the working tree were committed. */
async function copyOfCheckout() {
  const copy = await scratch();
  const files = (await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")).split("\0");
  for (const file of files) if (file && existsSync(join(ROOT, file))) await cp(join(ROOT, file), join(copy, file));
  return copy;
}

async function install(source) {
  const home = await scratch();
  await run(home, "npm", "install", "--prefix", home, "--no-audit", "--no-fund", "--prefer-offline", source);
  return home;
}

async function upgradeInDemo(home) {
  const demo = await startDemo(join(home, "node_modules/.bin/upkeel"), { cwd: home, env: { PATH: env.PATH } });
  expect(await (await fetch(demo.url)).text()).toContain("<title>");
  const chat = chatAt(demo.url);
  const card = ({ messages }) =>
    messages.find((each) => !each.thread_ts && /^Upgrade prod .*v1\.30\.9/.test(each.text));

  const [requester, approver] = await chat.until(({ users }) => users);
  await chat.act({ type: "command", user: requester.id, text: "/upgrade prod v1.30.9" });
  const { ts, text, blocks } = await chat.until(card);
  expect(text).toMatch(/: needs approval$/);
  const button = blocks.flatMap(buttonsIn).find((each) => each.text.text === "Approve");
  await chat.act({ type: "click", user: approver.id, ts, button });
  expect(await chat.until((scene) => card(scene).text.match(/: (succeeded|failed)$/)?.[1])).toBe("succeeded");
  expect(await demo.interrupt()).toEqual([0, null]);
}

test("the packed tarball holds nothing stale, and upgrades a cluster in the demo", async () => {
  const checkout = await copyOfCheckout();
  await symlink(join(ROOT, "node_modules"), join(checkout, "node_modules"));
  await mkdir(join(checkout, "dist/stale"), { recursive: true });
  for (const file of ["dist/stale.js", "dist/stale/index.js"]) await writeFile(join(checkout, file), "");
  const [{ filename }] = JSON.parse(await run(checkout, "npm", "pack", "--json"));
  expect(await run(checkout, "dist/cli/main.js", "--help")).toContain("Usage: upkeel");

  const home = await install(join(checkout, filename));
  expect(await readdir(join(home, "node_modules/upkeel/dist"))).toEqual(await readdir(join(checkout, "src")));
  await upgradeInDemo(home);
});

test("an install from a git URL builds itself, and upgrades a cluster in the demo", async () => {
  const repository = await copyOfCheckout();
  const settings = ["user.name=test", "user.email=test@example.com", "commit.gpgSign=false"];
  const git = (...args) => run(repository, "git", ...settings.flatMap((each) => ["-c", each]), ...args);
  await git("init");
  await git("add", ".");
  await git("commit", "--message", "The working tree");
  await upgradeInDemo(await install(`git+${pathToFileURL(repository)}`));
});
