import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { parse } from "yaml";
import { child, fatal, LAB_BIN, log, persist, read, run, write } from "./system.js";

export const SOCKET = "/run/k3s/containerd/containerd.sock";
const CTR = [`${LAB_BIN}/ctr`, "-a", SOCKET, "-n", "k8s.io"];
/** Stands for a registry that cannot be reached. */
const NOWHERE = "http://127.0.0.1:1";

const pipe = (script, ...args) => run("bash", "-o", "pipefail", "-c", script, "bash", ...args);
const UNPACK = `${LAB_BIN}/zstd -dcfq "$1"`;

function endpointOf({ program }, host) {
  const file = `/etc/rancher/${program}/registries.yaml`;
  return (existsSync(file) && parse(read(file)).mirrors?.[host]?.endpoint[0]) || NOWHERE;
}

function archivesOf({ data }, recursive) {
  const directory = `${data}/agent/images`;
  const names = existsSync(directory) ? readdirSync(directory, { recursive }) : [];
  return names.filter((name) => /\.(tar|tar\.zst|tzst|tar\.gz|tgz)$/.test(name)).map((name) => `${directory}/${name}`);
}

/** From an archive at any depth, or else from the registry. What containerd holds does not count. */
async function extractRuntime(node, directory) {
  const image = node.images.runtime;
  for (const archive of archivesOf(node, true)) {
    const entries = await pipe(`${UNPACK} | tar -xO manifest.json`, archive).then(JSON.parse, () => []);
    const layer = entries.find(({ RepoTags }) => RepoTags.includes(image))?.Layers[0];
    if (layer) return pipe(`${UNPACK} | tar -xO "$2" | tar -x -C "$3"`, archive, layer, directory);
  }
  log("warning", `Failed to load runtime image index.docker.io/${image} from tarball: no local image available`);
  log("info", `Pulling runtime image index.docker.io/${image}`);
  const [repository, tag] = image.split(":");
  const base = `${endpointOf(node, "docker.io")}/v2/${repository}`;
  try {
    const { layers } = JSON.parse(await run("curl", "-fsS", `${base}/manifests/${tag}`));
    await pipe('curl -fsS "$1" | tar -x -C "$2"', `${base}/blobs/${layers[0].digest}`, directory);
  } catch (error) {
    fatal(`failed to get runtime image index.docker.io/${image}: ${error.message}`);
  }
}

/** Unpacks the release's `bin` and `charts` unless it has been done before, and resolves to their directory. */
export async function stageRuntime(node) {
  const { program, version, data, images } = node;
  const hash = createHash("sha256")
    .update(`index.docker.io/${images.runtime ?? version}`)
    .digest("hex");
  const directory = `${data}/data/${program === "rke2" ? `${version.replace("+", "-")}-${hash.slice(0, 12)}` : hash}`;
  if (!existsSync(directory)) {
    mkdirSync(`${directory}-tmp`, { recursive: true });
    if (program === "rke2") await extractRuntime(node, `${directory}-tmp`);
    else await run("cp", "-aT", `/opt/lab/releases/${version}/runtime`, `${directory}-tmp`);
    renameSync(`${directory}-tmp`, directory);
  }
  const [link, target] = program === "rke2" ? [`${data}/bin`, `${directory}/bin`] : [`${data}/data/current`, directory];
  rmSync(link, { force: true });
  symlinkSync(target, link);
  return directory;
}

export async function startContainerd(node, runtime) {
  const etc = `${node.data}/agent/etc`;
  const hosts = `${etc}/containerd/certs.d`;
  for (const host of ["docker.io", "registry.k8s.io"]) {
    write(`${hosts}/${host}/hosts.toml`, `server = "${endpointOf(node, host)}"\n[host."${endpointOf(node, host)}"]\n`);
  }
  write(`${etc}/crictl.yaml`, `runtime-endpoint: unix://${SOCKET}\n`);
  // overlayfs does not nest, so the snapshots go to a volume of the node's.
  write(
    `${etc}/containerd/config.toml`,
    `version = 2
[plugins."io.containerd.snapshotter.v1.overlayfs"]
  root_path = "/var/lib/containerd/rancher"
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "docker.io/${node.images.pause}"
  restrict_oom_score_adj = true
  disable_hugetlb_controller = true
  cni.bin_dir = "/usr/lib/cni"
  registry.config_path = "${hosts}"
`,
  );
  const root = `${node.data}/agent/containerd`;
  const args = ["-c", `${etc}/containerd/config.toml`, "-a", SOCKET, "--state", "/run/k3s/containerd", "--root", root];
  const onExit = (how) => fatal(`containerd exited: ${how}`);
  child(["containerd", ...args], { path: `${runtime}/bin`, logFile: `${root}/containerd.log`, onExit });
  await persist("Waiting for containerd startup", () => run(...CTR, "version"));

  for (const archive of archivesOf(node, false)) {
    await pipe(`${UNPACK} | ${CTR.join(" ")} images import -`, archive).then(
      () => log("info", `Imported images from ${archive}`),
      (error) => log("error", `Error encountered while importing ${archive}: ${error.message}`),
    );
  }
}
