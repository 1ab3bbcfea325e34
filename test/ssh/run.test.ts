import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { explain, isTransient } from "../../src/runtime/errors.ts";
import { sh } from "../../src/runtime/shell.ts";
import { envelope, withDeadline } from "../../src/ssh/envelope.ts";
import { failureOf, scratch, startMachine, until } from "./server.ts";

test("gives the script's own output and status, without what the login printed", async () => {
  const { machine } = await startMachine({ profile: "printf 'Welcome'; echo 'locale warning' >&2" });
  expect(await machine.run(sh`printf 'é\n\n'; printf oops >&2; exit 255`)).toEqual({
    code: 255,
    stdout: "é\n\n",
    stderr: "oops",
  });
  expect(await machine.run(sh``)).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("keeps values as text, and off the command line", async () => {
  const { machine, seen } = await startMachine();
  const value = `it's "$(echo secret)" \`id\` \\ ! \r\n}\n 日本`;
  expect((await machine.run(sh`printf %s ${value}`)).stdout).toBe(value);
  expect(seen.commands.join()).not.toContain("secret");
  expect((await failureOf(machine.run(sh`echo ${"a\0b"}`))).code).toBe("ssh-script");
});

test("a command that reads its input does not eat the script", async () => {
  const { machine } = await startMachine();
  const script = sh`cat
read line
echo after`;
  expect((await machine.run(script)).stdout).toBe("after\n");
});

test("sets the locale and a PATH with the administrator's directories", async () => {
  const { machine } = await startMachine({ sudo: 'shift; exec env -i PATH=/usr/bin:/bin "$@"' });
  const [locale, path] = (await machine.run(sh`printenv LC_ALL; printenv PATH`)).stdout.split("\n");
  expect(locale).toBe("C");
  expect(path.split(":")).toEqual(expect.arrayContaining(["/usr/local/bin", "/usr/local/sbin", "/usr/sbin"]));
});

test.each([
  [0, ""],
  [1000, "-n"],
])("a login with uid %i gives sudo %j", async (uid, flag) => {
  const { machine } = await startMachine({ uid, sudo: 'export FLAG=$1; shift; exec "$@"' });
  expect((await machine.run(sh`printf %s "$FLAG"`)).stdout).toBe(flag);
});

test.each([
  [{ sudo: "echo 'sudo: a password is required' >&2; exit 1" }, "ssh-sudo-password", "NOPASSWD"],
  [{ sudo: "echo 'sudo: sorry, you must have a tty to run sudo' >&2; exit 1" }, "ssh-sudo", "requiretty"],
  [{ profile: "echo 'Please login as the user ubuntu'; exit 0" }, "ssh-shell", "login as the user ubuntu"],
  [{ profile: "exec >/dev/null" }, "ssh-shell", "no output"],
])("a login that gets no root bash is a lasting error: %j", async (options, code, words) => {
  const { machine } = await startMachine(options);
  const error = await failureOf(machine.run(sh`true`));
  expect([error.code, isTransient(error)]).toEqual([code, false]);
  expect(explain(error)).toContain(words);
});

test("a script's own words about sudo are only its output", async () => {
  const { machine } = await startMachine();
  expect((await machine.run(sh`echo 'sudo: a password is required' >&2; exit 1`)).code).toBe(1);
});

test("a script that is cut off does not run in part", () => {
  const file = join(scratch(), "ran");
  const script = sh`echo first > ${file}
echo second >> ${file}`;
  const text = envelope(withDeadline(script, 60_000), "marker");
  const lineEnds = [...text.trimEnd().matchAll(/\n/g)].map(({ index }) => index + 1);
  for (const length of lineEnds) spawnSync("bash", ["--norc", "-s"], { input: text.slice(0, length) });
  expect(existsSync(file)).toBe(false);
  spawnSync("bash", ["--norc", "-s"], { input: text });
  expect(readFileSync(file, "utf8")).toBe("first\nsecond\n");
});

test("a missing exit status is never success", async () => {
  const { machine } = await startMachine({ exitStatus: false });
  const error = await failureOf(machine.run(sh`true`));
  expect([error.code, isTransient(error)]).toEqual(["ssh-lost", true]);
});

test("a command past its time fails, and is killed on the machine", async () => {
  const { machine, seen } = await startMachine();
  const error = await failureOf(machine.run(sh`sleep 600; true`, { timeoutMs: 50 }));
  expect([error.code, isTransient(error)]).toEqual(["ssh-timeout", true]);
  await until(() => seen.sessions === 0);
});

test("output past 16 MB is refused, and the connection lives on", async () => {
  const { machine, seen } = await startMachine();
  const error = await failureOf(machine.run(sh`head -c 17000000 /dev/zero`));
  expect([error.code, isTransient(error)]).toEqual(["ssh-output", false]);
  expect((await machine.run(sh`head -c 3000000 /dev/zero`)).stdout).toHaveLength(3_000_000);
  expect(seen.logins).toBe(1);
});

test.each([
  [10, false],
  [2, true],
])("many commands at once share one login with MaxSessions %i", async (maxSessions, refusals) => {
  const { machine, seen } = await startMachine({ maxSessions });
  const numbers = Array.from({ length: 14 }, (_, n) => String(n));
  const results = await Promise.all(numbers.map((n) => machine.run(sh`printf ${n}`)));
  expect(results.map(({ stdout }) => stdout)).toEqual(numbers);
  expect([seen.logins, seen.refusedSessions > 0]).toEqual([1, refusals]);
});

test("a link cut in mid-command is a transient error, and the next command connects again", async () => {
  const { machine, dir, cut, seen } = await startMachine();
  const running = failureOf(machine.run(sh`touch ${dir}/started; while [ -e ${dir}/started ]; do sleep 0.05; done`));
  await until(() => existsSync(join(dir, "started")));
  cut();
  const error = await running;
  expect([error.code, isTransient(error)]).toEqual(["ssh-lost", true]);
  expect((await machine.run(sh`echo back`)).stdout).toBe("back\n");
  expect(seen.logins).toBe(2);
});
