import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import pRetry from "p-retry";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { httpsApi } from "../../src/kube/https-api.ts";
import { explain, isTransient } from "../../src/runtime/errors.ts";
import { sh } from "../../src/runtime/shell.ts";
import { openConnections } from "../../src/ssh/connections.ts";
import { kubeconfig, startApi } from "../ssh/api-server.ts";
import { failureOf, listen, scratch, until } from "../ssh/server.ts";
import { keygen, makeKey, processesWith, SHELLS, startSshd } from "../ssh/sshd.ts";
import { unpackSshd } from "./harness/machine.ts";

vi.setConfig({ testTimeout: 60_000 });
beforeAll(unpackSshd);

/** A key, a known_hosts, and an ssh that reads the test's ssh_config in place of the user's. */
function client(transport, passphrase = "") {
  const dir = join(scratch(), "with space");
  mkdirSync(dir);
  const [identityFile, knownHosts, sshConfig] = ["key", "known_hosts", "config"].map((name) => join(dir, name));
  const publicKey = makeKey(identityFile, passphrase);
  writeFileSync(sshConfig, "");
  writeFileSync(join(dir, "ssh"), `#!/bin/sh\n${sh`exec /usr/bin/ssh -F ${sshConfig} "$@"`.text}\n`, { mode: 0o755 });
  const env = { PATH: `${dir}:${process.env.PATH}` };
  const config = { transport, user: "ops", identityFile, knownHosts };
  function open(known, ssh = {}, moreEnv = {}) {
    if (known !== undefined) writeFileSync(knownHosts, known);
    const connections = openConnections({ ...config, ...ssh }, { ...env, ...moreEnv });
    onTestFinished(() => connections.close());
    return connections;
  }
  return { dir, identityFile, knownHosts, sshConfig, publicKey, env, config, open };
}

const whoami = async (machine) => (await machine.run(sh`id -un`)).stdout.trim();
const verdict = async (machine) => {
  const error = await failureOf(machine.run(sh`true`));
  return [error.code, isTransient(error), explain(error)];
};

describe.each(["ssh2", "openssh"])("%s", (transport) => {
  async function setUp(options = {}, ssh = {}) {
    const me = client(transport);
    const sshd = await startSshd(me.publicKey, options);
    const connections = me.open(sshd.known, ssh);
    return { me, sshd, connections, machine: connections.to(sshd.address) };
  }

  test("runs as root whatever the login and its shell, without the banners", async () => {
    const { sshd, connections } = await setUp();
    const script = sh`cat; id -u; printf %s ${"it's $HOME! \\"} >&2; exit 255`;
    const users = ["root", "ops", ...SHELLS];
    const results = await Promise.all(users.map((user) => connections.to({ ...sshd.address, user }).run(script)));
    expect(results).toEqual(users.map(() => ({ code: 255, stdout: "0\n", stderr: "it's $HOME! \\" })));
  });

  test("tells lasting refusals from a machine that is down", async () => {
    const { me, sshd, connections } = await setUp();
    const as = (user) => connections.to({ ...sshd.address, user });
    expect(await verdict(as("guest"))).toEqual(["ssh-sudo-password", false, expect.stringContaining("NOPASSWD")]);
    expect(await verdict(as("stranger"))).toEqual(["ssh-auth", false, expect.stringContaining("stranger@")]);
    const { host, port, stop } = await listen(() => {});
    stop();
    expect(await verdict(me.open().to({ host, port }))).toEqual([
      "ssh-unreachable",
      true,
      expect.stringMatching(/refused/i),
    ]);
  });

  test("refuses an unknown, changed or revoked host key, and shows its fingerprint", async () => {
    const { me, sshd } = await setUp();
    const [name] = sshd.known.split(" ");
    const files = {
      "is not in": "",
      "has changed": `${name} ${me.publicKey}`,
      revoked: `${sshd.known}@revoked ${sshd.known}`,
    };
    for (const [words, known] of Object.entries(files)) {
      const [code, transient, message] = await verdict(me.open(known).to(sshd.address));
      expect([code, transient]).toEqual(["ssh-host-key", false]);
      expect(message).toContain(words);
      expect(message).toContain(sshd.fingerprint);
    }
    expect(sshd.count("Accepted")).toBe(0);
  });

  test("logs in over IPv6 with a hashed entry, by passphrase or agent", async () => {
    const me = client(transport, "open sesame");
    const sshd = await startSshd(me.publicKey, { host: "::1" });
    writeFileSync(me.knownHosts, sshd.known);
    keygen("-H", "-f", me.knownHosts);
    const unlocked = (PASS) => me.open(undefined, { passphraseEnv: "PASS" }, { PASS }).to(sshd.address);
    expect(await whoami(unlocked("open sesame"))).toBe("root");
    expect(await verdict(unlocked("wrong"))).toEqual(["ssh-identity", false, expect.stringContaining("passphrase")]);

    const env = { SSH_AUTH_SOCK: join(me.dir, "agent") };
    const agent = spawn("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK]);
    onTestFinished(() => agent.kill());
    await once(agent.stdout, "data");
    keygen("-p", "-P", "open sesame", "-N", "", "-f", me.identityFile);
    execFileSync("ssh-add", ["-q", me.identityFile], { env: { ...me.env, ...env } });
    expect(await whoami(me.open(undefined, { identityFile: undefined }, env).to(sshd.address))).toBe("root");
  });

  test.each([10, 2])("runs many commands at once with MaxSessions %i", async (max) => {
    const { machine, sshd } = await setUp({ config: `MaxSessions ${max}` });
    const numbers = Array.from({ length: max * 3 }, (_, n) => String(n));
    const results = await Promise.all(numbers.map((n) => machine.run(sh`printf ${n}`)));
    expect(results.map(({ stdout }) => stdout)).toEqual(numbers);
    if (max === 10) expect([sshd.count("Accepted"), sshd.count("no more sessions")]).toEqual([1, 0]);
  });

  test("uploads and copies into a root-only directory", async () => {
    const { machine, connections, sshd } = await setUp();
    const [local, uploaded, copied] = ["local", "uploaded", "copied"].map((name) => join(scratch(), name));
    const content = randomBytes(20_000_000);
    writeFileSync(local, content);
    await machine.upload(local, uploaded);
    await machine.copyTo(uploaded, connections.to({ ...sshd.address, user: "sh" }), copied);
    const { uid, mode } = statSync(copied);
    expect([readFileSync(copied).equals(content), uid, mode & 0o777]).toEqual([true, 0, 0o600]);
    const error = await failureOf(machine.upload(local, join(dirname(local), "absent", "file")));
    expect([error.code, isTransient(error)]).toEqual(["ssh-transfer", false]);
  });

  test.each(["yes", "no"])("carries bytes and the Kubernetes API with AllowTcpForwarding %s", async (allowed) => {
    const { machine, sshd } = await setUp({ config: `AllowTcpForwarding ${allowed}` });
    const { host, port, stop } = await listen((socket) => socket.end("hello"));
    expect(await text(await machine.dial(host, port))).toBe("hello");
    stop();
    const error = await failureOf(machine.dial(host, port));
    expect([error.message, isTransient(error)]).toEqual([expect.stringContaining("Connection refused"), true]);

    const server = await startApi();
    const open = async () => ({
      kubeconfig: kubeconfig(server.url),
      dial: () => machine.dial(server.host, server.port),
    });
    const api = httpsApi(() => [{ name: "cp1", open }]);
    const answers = await Promise.all(Array.from({ length: 12 }, () => api.request({ method: "GET", path: "/" })));
    expect(answers).toEqual(Array(12).fill({ status: 200, body: "cp1" }));
    expect(await whoami(machine)).toBe("root");
    api.close();
    await until(() => server.sockets.size === 0);
    expect(sshd.count("refused local port forward")).toBe(allowed === "no" ? 1 : 0);
  });

  test("goes through one login to a jump host, survives its loss, and leaves nothing running", async () => {
    const me = client(transport);
    const [jump, sshd] = await Promise.all([startSshd(me.publicKey), startSshd(me.publicKey, { host: "::1" })]);
    const ssh = { jump: { ...jump.address, user: "root" } };
    const [, , message] = await verdict(me.open(sshd.known, ssh).to(sshd.address));
    expect(message).toContain(jump.fingerprint);

    const connections = me.open(jump.known + sshd.known, ssh);
    const machines = ["root", "ops", "sh"].map((user) => connections.to({ ...sshd.address, user }));
    expect(await Promise.all(machines.map(whoami))).toEqual(["root", "root", "root"]);
    expect(jump.count("Accepted")).toBe(1);
    await interrupt(machines[0], jump);
    // The node's link can end before the jump host's is known to be lost, and a login begun in between fails.
    const back = await pRetry(() => whoami(machines[0]), { retries: 1, shouldRetry: isTransient });
    expect([back, jump.count("Accepted")]).toEqual(["root", 2]);
    connections.close();
    await until(() => processesWith(me.dir).length === 0);
  });

  test("names a jump host that forbids forwarding", async () => {
    const { me, sshd } = await setUp({ config: "AllowTcpForwarding no" });
    const machine = me.open(undefined, { jump: sshd.address }).to(sshd.address);
    expect(await verdict(machine)).toEqual(["ssh-jump", false, expect.stringContaining("AllowTcpForwarding")]);
  });

  test("a connection killed in mid-command is transient, and the next command connects again", async () => {
    const { machine, sshd } = await setUp({}, { user: "root" });
    await interrupt(machine, sshd);
    expect(await whoami(machine)).toBe("root");
    expect(sshd.count("Accepted")).toBe(2);
  });

  test("a command past its time is killed", async () => {
    const { machine, sshd } = await setUp();
    const tag = join(sshd.dir, "tag");
    const running = failureOf(machine.run(sh`TAG=${tag} sleep 600 | cat`, { timeoutMs: 200 }));
    await until(() => processesWith(tag).length > 0);
    expect((await running).code).toBe("ssh-timeout");
    await until(() => processesWith(tag).length === 0);
  });
});

async function interrupt(machine, sshd) {
  const started = join(sshd.dir, "started");
  const running = failureOf(machine.run(sh`touch ${started}; sleep 600`));
  await until(() => existsSync(started));
  sshd.cut();
  const error = await running;
  expect([error.code, isTransient(error)]).toEqual(["ssh-lost", true]);
}

test("openssh follows ssh_config, with a ProxyCommand and certificates both ways; ssh2 points to it", async () => {
  const me = client("openssh");
  const ca = join(scratch(), "ca");
  const authority = makeKey(ca);
  keygen("-s", ca, "-I", "operator", "-n", "ops", `${me.identityFile}.pub`);
  const sshd = await startSshd(`cert-authority ${authority}`, { hostCa: ca });
  const { host, port } = sshd.address;
  const proxy = `bash -c 'touch ${sshd.dir}/proxied; exec 3<>/dev/tcp/%h/%p; cat <&3 & exec cat >&3'`;
  const settings = [`HostName ${host}`, `Port ${port}`, "User ops", `IdentityFile "${me.identityFile}"`];
  writeFileSync(me.sshConfig, ["Host cp1", ...settings, `ProxyCommand ${proxy}`].join("\n"));
  const connections = me.open(`@cert-authority * ${authority}`, { user: undefined, identityFile: undefined });
  expect(await whoami(connections.to({ host: "cp1" }))).toBe("root");
  expect(existsSync(join(sshd.dir, "proxied"))).toBe(true);
  connections.close();
  await until(() => processesWith(me.dir).length === 0);
  expect((await verdict(me.open(undefined, { transport: "ssh2" }).to(sshd.address)))[2]).toContain(
    "transport: openssh",
  );
});

test("openssh leaves nothing running when the bot is killed", async () => {
  const me = client("openssh");
  const sshd = await startSshd(me.publicKey);
  writeFileSync(me.knownHosts, sshd.known);
  const program = `
    import { openConnections } from "./src/ssh/connections.ts";
    import { sh } from "./src/runtime/shell.ts";
    await openConnections(${JSON.stringify(me.config)}, process.env).to(${JSON.stringify(sshd.address)}).run(sh\`true\`);
    process.kill(process.pid, "SIGKILL");`;
  const env = { ...me.env, TMPDIR: scratch() };
  const bot = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", program], { env });
  expect(await once(bot, "exit")).toEqual([null, "SIGKILL"]);
  await until(() => processesWith(me.dir).length === 0);
});
