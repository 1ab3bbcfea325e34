import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { isTransient } from "../../src/runtime/errors.ts";
import { sh } from "../../src/runtime/shell.ts";
import { failureOf, listen, scratch, startMachine, until } from "./server.ts";

const BANNER = { profile: "echo Welcome" };

function localFile(content) {
  const path = join(scratch(), "file");
  writeFileSync(path, content);
  return path;
}

test.each([0, 5_000_000])("uploads and copies %i bytes to files that only their owner reads", async (size) => {
  const [{ machine }, other, dir] = [await startMachine(BANNER), await startMachine(BANNER), scratch()];
  const content = randomBytes(size);
  const [uploaded, copied] = [join(dir, "it's $here"), join(dir, "copy")];
  writeFileSync(uploaded, "old", { mode: 0o644 });
  await machine.upload(localFile(content), uploaded);
  await machine.copyTo(uploaded, other.machine, copied);
  for (const path of [uploaded, copied]) {
    expect([readFileSync(path).equals(content), statSync(path).mode & 0o777]).toEqual([true, 0o600]);
  }
  expect(readdirSync(dir)).toHaveLength(2);
});

test("an upload that is cut off leaves the old file, and nothing else", async () => {
  const [{ machine, sockets, cut }, dir] = [await startMachine(), scratch()];
  writeFileSync(join(dir, "kubelet"), "old");
  await machine.run(sh`true`);
  const [socket] = sockets;
  const modes = [];
  socket.on("data", () => {
    const part = readdirSync(dir).find((name) => name !== "kubelet");
    if (!part || modes.length > 0) return;
    modes.push(statSync(join(dir, part)).mode & 0o777);
    cut();
  });
  const error = await failureOf(machine.upload(localFile(Buffer.alloc(20_000_000)), join(dir, "kubelet")));
  expect([isTransient(error), modes]).toEqual([true, [0o600]]);
  await until(() => readdirSync(dir).length === 1);
  expect(readFileSync(join(dir, "kubelet"), "utf8")).toBe("old");
});

test("a transfer that cannot work says which side is wrong", async () => {
  const [{ machine }, dir, file] = [await startMachine(), scratch(), localFile(Buffer.alloc(5_000_000))];
  const absent = join(dir, "absent");
  const errors = await Promise.all(
    [
      machine.upload(absent, join(dir, "a")),
      machine.upload(dir, join(dir, "a")),
      machine.upload(file, dir),
      machine.upload(file, join(absent, "a")),
      machine.copyTo(absent, machine, join(dir, "a")),
      machine.copyTo(file, machine, join(absent, "a")),
    ].map(failureOf),
  );
  const words = [
    /read .*ENOENT/,
    /read .*EISDIR/,
    /is a directory/,
    /write .*No such/,
    /read .*No such/,
    /write .*No such/,
  ];
  expect(errors.map(({ message }) => message)).toEqual(words.map((pattern) => expect.stringMatching(pattern)));
  expect(errors.filter(isTransient)).toEqual([]);
  await until(() => readdirSync(dir).length === 0);
});

test("copies in opposite directions do not block each other", async () => {
  const [a, b, dir, file] = [await startMachine(), await startMachine(), scratch(), localFile("snapshot")];
  await Promise.all(
    [0, 1, 2].flatMap((n) => [
      a.machine.copyTo(file, b.machine, join(dir, `b${n}`)),
      b.machine.copyTo(file, a.machine, join(dir, `a${n}`)),
    ]),
  );
  expect(readdirSync(dir)).toHaveLength(6);
});

test.each([true, false])("dials, sees the far end close, and names a refusal (forwarding: %s)", async (forwarding) => {
  const { machine, seen } = await startMachine({ ...BANNER, forwarding });
  const { host, port, stop } = await listen((socket) => socket.once("data", (data) => socket.end(`got ${data}`)));
  const stream = await machine.dial(host, port);
  stream.write("ping");
  expect(await text(stream)).toBe("got ping");
  expect(seen.commands).toHaveLength(forwarding ? 0 : 1);
  stop();
  const error = await failureOf(machine.dial(host, port));
  expect([error.code, isTransient(error)]).toEqual(["ssh-dial", true]);
});

test("relays leave room for commands, and wait for each other", async () => {
  const { machine, seen } = await startMachine({ forwarding: false });
  const { host, port, sockets } = await listen((socket) => socket.pipe(socket));
  const dials = Array.from({ length: 11 }, () => machine.dial(host, port));
  await Promise.all(dials.slice(0, 4));
  expect((await machine.run(sh`echo room`)).stdout).toBe("room\n");
  for (const dial of dials) {
    const stream = await dial;
    stream.write("x");
    expect(String(await once(stream, "data"))).toBe("x");
    stream.destroy();
  }
  await until(() => sockets.size + seen.sessions === 0);
});
