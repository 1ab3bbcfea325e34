import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { send } from "../../../src/kube/calls.ts";
import { fileApi } from "../../../src/kube/https-api.ts";
import { run, until } from "../harness/commands.ts";
import { binaryOf, builtVersions } from "../harness/releases.ts";
import { ETCD } from "../harness/rootfs.ts";

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** A real etcd on the loopback, and real API servers on it. They know two users: `admin`, and `upkeel` with no rights. */
export async function startServers() {
  const directory = await mkdtemp(join(tmpdir(), "upkeel-capi-"));
  const file = (name) => join(directory, name);
  const subject = ["-subj", "/CN=lab", "-addext", "subjectAltName=IP:127.0.0.1"];
  const files = ["-keyout", file("tls.key"), "-out", file("tls.crt")];
  await run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, ...files]);
  const tls = { cert: await readFile(file("tls.crt"), "utf8"), key: await readFile(file("tls.key"), "utf8") };
  const tokens = { admin: randomUUID(), upkeel: randomUUID() };
  await writeFile(file("tokens"), `${tokens.admin},admin,1,system:masters\n${tokens.upkeel},upkeel,2\n`);

  const endings = [];
  function start(program, flags) {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const child = spawn(program, args, { stdio: process.env.LAB_LOG ? "inherit" : "ignore" });
    const exited = once(child, "exit");
    endings.push(() => child.kill("SIGKILL") && exited);
  }

  const etcd = `http://127.0.0.1:${await freePort()}`;
  start(join(ETCD, "etcd"), {
    "data-dir": file("etcd"),
    "listen-client-urls": etcd,
    "advertise-client-urls": etcd,
    "listen-peer-urls": `http://127.0.0.1:${await freePort()}`,
    "unsafe-no-fsync": true,
  });

  const kubeconfigOf = (port, user) =>
    stringify({
      "current-context": "lab",
      contexts: [{ name: "lab", context: { cluster: "lab", user: "lab" } }],
      clusters: [
        { name: "lab", cluster: { server: `https://127.0.0.1:${port}`, "certificate-authority-data": btoa(tls.cert) } },
      ],
      users: [{ name: "lab", user }],
    });

  async function addApiServer(name) {
    const port = await freePort();
    start(binaryOf((await builtVersions()).at(-1), "kube-apiserver"), {
      "etcd-servers": etcd,
      "etcd-prefix": `/${name}`,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "endpoint-reconciler-type": "none",
      "secure-port": port,
      "tls-cert-file": file("tls.crt"),
      "tls-private-key-file": file("tls.key"),
      "token-auth-file": file("tokens"),
      "authorization-mode": "RBAC",
      "service-account-issuer": "https://example.com",
      "service-account-key-file": file("tls.key"),
      "service-account-signing-key-file": file("tls.key"),
      "service-cluster-ip-range": "10.96.0.0/24",
    });
    const kubeconfigs = { admin: file(`${name}-admin`), upkeel: file(`${name}-upkeel`) };
    for (const user in tokens) await writeFile(kubeconfigs[user], kubeconfigOf(port, { token: tokens[user] }));
    const api = fileApi(kubeconfigs.admin);
    endings.push(() => api.close());
    await until("the API server", () => send(api, { method: "GET", path: "/readyz" }));
    return { api, kubeconfigs };
  }

  return {
    ...{ directory, tls, etcd, kubeconfigOf, addApiServer },
    /** Has a server listen on the loopback until the end, and resolves with its port. */
    async serve(server) {
      await once(server.listen(0, "127.0.0.1"), "listening");
      endings.push(() => server.close().closeAllConnections());
      return server.address().port;
    },
    async stop() {
      await Promise.all(endings.map((end) => end()));
      await rm(directory, { recursive: true });
    },
  };
}
