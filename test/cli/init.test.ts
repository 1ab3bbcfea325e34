import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { newKey, trust, userKey } from "../ssh/server.ts";
import { machinesFor } from "./machines.ts";
import { shell } from "./shell.ts";

const PEOPLE = "--channel C0123456789 --approvers U0AAAAAAA,U0BBBBBBB";

async function newcomer(wanted = { cp1: {}, w1: {} }) {
  const place = await shell({}, false);
  rmSync(place.file);
  const machines = await machinesFor(place, wanted);
  const init = (more, input?) => place.upkeel(`init ops@${machines.cp1.at} -i ${place.directory}/key ${more}`, input);
  const vouching = `--trust ${Object.values(machines).map((each) => each.fingerprint)}`;
  return { ...place, ...machines, init, vouching, knownHosts: join(place.directory, "known_hosts") };
}

it("asks, shows each fingerprint, and writes a file that loads and can be moved", async () => {
  const { init, upkeel, cp1, w1, file, knownHosts } = await newcomer();
  const { status, out, err } = await init("", { typed: "#upgrades\nC0123456789\nU0AAAAAAA\ny\nyes\ny\n" });
  expect([status, err]).toEqual([0, expect.stringContaining("is not a Slack channel ID")]);
  for (const text of [cp1.fingerprint, w1.fingerprint, "with 2 nodes", "socket_mode_enabled"])
    expect(out).toContain(text);
  expect(readFileSync(knownHosts, "utf8")).toBe(trust(cp1, cp1.key) + trust(w1, w1.key));
  expect(readFileSync(file, "utf8")).toMatch(/identityFile: \.\/key\n +knownHosts: \.\/known_hosts/);
  expect(JSON.parse((await upkeel("config --json")).out).clusters.prod).toMatchObject({
    hosts: [cp1.host],
    distribution: "rke2",
    selfApprove: true,
    ssh: { user: "ops", port: cp1.port, knownHosts },
  });
});

it.each([
  ["a no", { typed: "n\n" }],
  ["the end of input", { typed: "" }],
  ["a yes that comes from no terminal", { piped: "y\ny\n" }],
])("offers no login and writes nothing after %s", async (_, input) => {
  const { init, cp1, file, knownHosts } = await newcomer();
  const { status, out, err } = await init(PEOPLE, input);
  expect([status, out, err]).toEqual([1, expect.stringContaining(cp1.fingerprint), expect.stringContaining("--trust")]);
  expect([cp1.seen.authAttempts, existsSync(file), existsSync(knownHosts)]).toEqual([0, false, false]);
});

it("trusts only the fingerprints that --trust gives, and keeps the lines that known_hosts has", async () => {
  const { init, cp1, w1, vouching, knownHosts } = await newcomer();
  writeFileSync(knownHosts, "# with no line end");
  expect((await init(`${PEOPLE} --trust ${cp1.fingerprint}`)).status).toBe(1);
  expect(w1.seen.authAttempts).toBe(0);
  const made = JSON.parse((await init(`${PEOPLE} ${vouching} --json --name edge`)).out);
  expect(made).toMatchObject({ cluster: "edge", nodes: [{ name: "cp1" }, { name: "w1" }] });
  expect(readFileSync(knownHosts, "utf8")).toBe(`# with no line end\n${trust(cp1, cp1.key)}${trust(w1, w1.key)}`);
});

it("goes by the user's own known_hosts, and lets no yes override a key that differs from it", async () => {
  const { init, cp1, w1, directory } = await newcomer();
  mkdirSync(join(directory, ".ssh"));
  writeFileSync(join(directory, ".ssh/known_hosts"), trust(cp1, cp1.key) + trust(w1, newKey()));
  const { status, err } = await init(PEOPLE, { typed: "y\ny\n" });
  expect([status, err, w1.seen.authAttempts]).toEqual([1, expect.stringMatching(/^upkeel: .* has changed/), 0]);
  expect(cp1.seen.logins).toBeGreaterThan(0);
});

it("confirms a jump host's key too", async () => {
  const { init, jump, cp1, knownHosts } = await newcomer({ cp1: {}, jump: {} });
  expect((await init(`${PEOPLE} --jump ${jump.at}`, { typed: "y\ny\n" })).status).toBe(0);
  expect(readFileSync(knownHosts, "utf8")).toBe(trust(jump, jump.key) + trust(cp1, cp1.key));
});

it("writes the file although a worker refuses sudo, and names it", async () => {
  const sudo = "echo 'sudo: a password is required' >&2; exit 1";
  const { init, vouching } = await newcomer({ cp1: {}, w1: { sudo } });
  expect(await init(`${PEOPLE} ${vouching}`)).toMatchObject({
    status: 0,
    out: expect.stringMatching(/w1: sudo on .* wants a password/),
  });
});

it("overwrites no file, and names a flag that is missing or wrong, before it connects", async () => {
  const { init, cp1, file } = await newcomer();
  expect((await init("--channel C0123456789")).err).toContain("--approvers is missing");
  expect((await init("--channel C0123456789 --approvers @operator")).err).toContain("Copy member ID");
  expect((await init(`${PEOPLE} --name status`)).err).toContain("is a subcommand");
  writeFileSync(file, "mine");
  expect((await init(PEOPLE)).err).toContain("overwrites nothing");
  expect([readFileSync(file, "utf8"), cp1.seen.mostPending]).toEqual(["mine", 0]);
});

it("takes the usual key when none is named, and speaks of flags when that is refused", async () => {
  const { upkeel, cp1, vouching, directory } = await newcomer({ cp1: {} });
  const init = () => upkeel(`init ops@${cp1.at} ${PEOPLE} ${vouching}`);
  expect((await init()).err).toContain("no key in ~/.ssh. Name the key with --identity-file");
  mkdirSync(join(directory, ".ssh"));
  writeFileSync(join(directory, ".ssh/id_ecdsa"), newKey().pem);
  expect((await init()).err).toMatch(/refused the login.*the user in the address and --identity-file/);
  writeFileSync(join(directory, ".ssh/id_ecdsa"), userKey.pem);
  expect((await init()).status).toBe(0);
});
