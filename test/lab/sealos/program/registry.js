// A client of the registry's HTTP API, and the logins that `sealos login` keeps.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

const MANIFEST = "application/vnd.oci.image.manifest.v1+json";
const LOGINS = process.env.REGISTRY_AUTH_FILE ?? "/run/containers/0/auth.json";

/** Rejects unless the registry answers with a success. */
export async function request({ host, auth }, path, options = {}) {
  const headers = { accept: MANIFEST, ...(auth && { authorization: `Basic ${auth}` }), ...options.headers };
  const response = await fetch(new URL(path, `http://${host}/v2/`), { ...options, headers, duplex: "half" });
  if (!response.ok) throw new Error(`${response.url}: ${response.status} ${await response.text()}`);
  return response;
}

const logins = () => (existsSync(LOGINS) ? JSON.parse(readFileSync(LOGINS, "utf8")).auths : {});

function keep(host, login) {
  mkdirSync(dirname(LOGINS), { recursive: true });
  writeFileSync(LOGINS, JSON.stringify({ auths: { ...logins(), [host]: login } }), { mode: 0o600 });
}

export async function login(host, username, password) {
  const auth = btoa(`${username}:${password}`);
  await request({ host, auth }, "");
  keep(host, { auth });
}

export const logout = (host) => keep(host, undefined);

async function copy(from, to, repository, tag) {
  const body = await (await request(from, `${repository}/manifests/${tag}`)).text();
  const { config, layers } = JSON.parse(body);
  for (const { digest } of [config, ...layers]) {
    const blob = `${repository}/blobs/${digest}`;
    if (await request(to, blob, { method: "HEAD" }).catch(() => false)) continue;
    const upload = await request(to, `${repository}/blobs/uploads/`, { method: "POST" });
    const content = (await request(from, blob)).body;
    await request(to, `${upload.headers.get("location")}&digest=${digest}`, { method: "PUT", body: content });
  }
  await request(to, `${repository}/manifests/${tag}`, { method: "PUT", body, headers: { "content-type": MANIFEST } });
}

/** As upstream's: an image that cannot be copied is a warning, and the command still succeeds. */
export async function sync(source, target) {
  const [from, to] = [source, target].map((host) => ({ host, ...logins()[host] }));
  await fetch(`http://${target}/v2/`);
  for (const repository of (await (await request(from, "_catalog")).json()).repositories) {
    for (const tag of (await (await request(from, `${repository}/tags/list`)).json()).tags) {
      await copy(from, to, repository, tag).catch((error) => {
        console.log(`warn failed to copy image ${source}/${repository}:${tag}: ${error.message}`);
      });
    }
  }
  console.log("Sync completed");
}
