import { once } from "node:events";
import { cp, mkdir, readFile, symlink } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { erase, run } from "./harness/commands.ts";
import { diskOf, execIn, rootOf } from "./harness/container.ts";
import { HUB_ADDRESS } from "./harness/layout.ts";
import { boot, createNode, powerOff } from "./harness/node.ts";

const ROOT = join(import.meta.dirname, "../..");
const PACKAGE = "/usr/local/lib/node_modules/upkeel";
/** The lab's network knows only nodes' names. This one joins no cluster. */
const NAME = "w9";

/** What `npm install -g` leaves, since the lab reaches no registry: the package's `files`, and the checkout's modules. */
async function install(root) {
  const { files, bin } = JSON.parse(await readFile(join(ROOT, "package.json"), "utf8"));
  for (const file of [...files, "package.json"])
    await cp(join(ROOT, file), join(root, PACKAGE, file), { recursive: true });
  await cp(process.execPath, join(root, "usr/local/bin/node"));
  await symlink(join(PACKAGE, bin.upkeel), join(root, "usr/local/bin/upkeel"));
  await symlink(PACKAGE, join(root, "home/ops/upkeel"));
  await mkdir(join(root, PACKAGE, "node_modules"));
  await run(["mount", "--bind", "-o", "ro", join(ROOT, "node_modules"), join(root, PACKAGE, "node_modules")]);
}

/** The stand-in names its socket by 127.0.0.1, so the machine gets it on the same port of its own loopback. */
async function relaySlack(port) {
  const relay = createServer((client) => pipeline(client, connect(port, "127.0.0.1"), client, () => {}));
  await once(relay.listen(port, HUB_ADDRESS), "listening");
  await execIn(NAME, `systemd-run socat TCP-LISTEN:${port},bind=127.0.0.1,fork TCP:${HUB_ADDRESS}:${port}`);
  return relay;
}

/** A machine beside the cluster, with systemd, Node, upkeel and a user who has sudo. Stop it before the cluster. */
export async function startNewcomerMachine(slack) {
  await createNode(NAME, []);
  await install(rootOf(NAME));
  await boot(NAME, []);
  await execIn(NAME, "chown ops: /home/ops");
  const relay = await relaySlack(Number(new URL(slack.apiUrl).port));
  return {
    asRoot: (command) => execIn(NAME, command),
    /** Runs the script on a terminal of its own, and stops at the first error. */
    async type(script, answers = []) {
      await execIn(NAME, "cat >/tmp/typed && chmod 644 /tmp/typed", script);
      const input = answers.map((answer) => `${answer}\n`).join("");
      const shown = await execIn(NAME, `runuser -l ops -c "script -qec 'bash -e /tmp/typed' /dev/null"`, input);
      return shown.replaceAll("\r", "");
    },
    async stop() {
      relay.close();
      await powerOff(NAME);
      await run(["umount", "--recursive", rootOf(NAME)]);
      await erase(diskOf(NAME));
    },
  };
}
