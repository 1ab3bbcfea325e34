import { readFile } from "node:fs/promises";
import { stringify } from "yaml";
import { UpkeelError } from "../../../src/runtime/errors.ts";
import { sh } from "../../../src/runtime/shell.ts";
import type { Cluster } from "../harness/cluster.ts";
import { put, together, until } from "../harness/commands.ts";
import type { Installer } from "../harness/installer.ts";
import { HUB_ADDRESS, MIRROR } from "../harness/layout.ts";
import { minorOf } from "../harness/releases.ts";
import { buildLayer } from "./layer.ts";
import { buildRpms, publish, publishChannels, repositoryOf, unitOf } from "./publish.ts";
import { type Flavour, LAYER, mirrorOf, releasesOf, standInFile, versionOf } from "./releases.ts";

export interface RancherOptions {
  /** k3s alone: one server, without `--cluster-init`. */
  sqlite?: boolean;
  /** Images come from an archive on each node, and docker.io cannot be reached. */
  airGap?: boolean;
  /** More for config.yaml, by node. `data-dir` and the `disable-…` keys of split roles go here. */
  config?: Record<string, Record<string, unknown>>;
}

export const TOKEN = "lab-join-token";

function configOf(program: Flavour, cluster: Cluster, node: string): Record<string, unknown> {
  const server = `https://${cluster.address("cp1")}:${program === "rke2" ? 9345 : 6443}`;
  const network = program === "rke2" ? { cni: "none" } : { "flannel-backend": "none" };
  return {
    token: TOKEN,
    ...(node !== "cp1" && { server }),
    ...(cluster.controlPlanes.includes(node) && {
      ...network,
      "service-cidr": "10.96.0.0/12",
      "tls-san": [HUB_ADDRESS],
    }),
  };
}

/** Installs as upstream's script does, and resolves to the name of the unit. */
async function install(program: Flavour, cluster: Cluster, node: string, { sqlite }: RancherOptions): Promise<string> {
  const role = cluster.controlPlanes.includes(node) ? "server" : "agent";
  const release = `${mirrorOf(program)}/${versionOf(program, cluster.version)}`;
  if (program === "k3s") {
    const unit = role === "server" ? "k3s" : "k3s-agent";
    // k3s is commonly set up by arguments, which only its unit records.
    const command = `k3s \\\n    ${role} \\\n${node === "cp1" && !sqlite ? "\t'--cluster-init' \\\n" : ""}`;
    await cluster.on(
      node,
      `cat >/etc/systemd/system/${unit}.service`,
      unitOf(command, "/etc/systemd/system/%N.service.env"),
    );
    const script = sh`set -e; cd /usr/local/bin; cat >k3s-killall.sh; curl -fsSO ${`${release}/k3s`}; chmod +x k3s*
      for name in kubectl crictl ctr; do ln -s k3s $name; done`;
    await cluster.on(node, script.text, await readFile(standInFile("killall.sh"), "utf8"));
    return unit;
  }
  if (cluster.installs[node] === "dnf") {
    const minor = minorOf(cluster.version);
    const repo = `[rancher-rke2-${minor}-stable]\nname=RKE2 ${minor}\nbaseurl=${MIRROR}${repositoryOf(minor)}\nenabled=1\ngpgcheck=0\n`;
    const script = sh`set -e; mkdir -p /etc/yum.repos.d /etc/dnf/vars; echo 13 >/etc/dnf/vars/releasever
      cat >/etc/yum.repos.d/rancher-rke2.repo; dnf -qy install ${`rke2-${role}-${cluster.version}~rke2r1`}`;
    await cluster.on(node, script.text, repo);
  } else await cluster.on(node, sh`curl -fsS ${`${release}/rke2.linux-amd64.tar.gz`} | tar -xz -C /usr/local`.text);
  return `rke2-${role}`;
}

async function configure(program: Flavour, cluster: Cluster, node: string, options: RancherOptions): Promise<void> {
  const config = { ...configOf(program, cluster, node), ...options.config?.[node] };
  const hosts = options.airGap ? ["registry.k8s.io"] : ["registry.k8s.io", "docker.io"];
  const mirrors = Object.fromEntries(hosts.map((host) => [host, { endpoint: [MIRROR] }]));
  for (const [name, content] of Object.entries({ config, registries: { mirrors } })) {
    await cluster.on(node, `install -D -m600 /dev/stdin /etc/rancher/${program}/${name}.yaml`, stringify(content));
  }
  // Neither distribution has these on the PATH as a package's, and a script must not come to lean on them.
  await cluster.on(node, "rm /usr/bin/ctr /usr/bin/crictl /usr/lib/systemd/system/kubelet.service");
  if (!options.airGap) return;
  const archive = program === "rke2" ? "rke2-images.linux-amd64.tar.zst" : "k3s-airgap-images-amd64.tar.zst";
  const url = `${mirrorOf(program)}/${versionOf(program, cluster.version)}/${archive}`;
  const images = `${config["data-dir"] ?? `/var/lib/rancher/${program}`}/agent/images`;
  await cluster.on(node, sh`curl -fsS --create-dirs --output-dir ${images} -O ${url}`.text);
}

/** A cluster of the stand-in for RKE2 or k3s. A node whose install is `dnf` has RKE2's rpms. */
export const rancher = (program: Flavour, options: RancherOptions = {}): Installer => ({
  staticPods: 0,
  async form(cluster, provision) {
    const releases = await releasesOf(program);
    if (!releases.some(({ number }) => number === cluster.version)) {
      throw new UpkeelError("lab-version", `The stand-in for ${program} has no release of ${cluster.version}.`);
    }
    await buildLayer(releases);
    for (const release of releases) await publish(release);
    await publishChannels(program, releases);
    if (Object.keys(cluster.installs).length) await buildRpms(releases);

    const start = async (node: string) => {
      await provision(node, [LAYER]);
      await configure(program, cluster, node, options);
      const unit = await install(program, cluster, node, options);
      await cluster.on(node, `systemctl daemon-reload && systemctl enable --now --no-block ${unit}`);
      const check = `systemctl is-active ${unit} || { journalctl -u ${unit} -n 15 -o cat; false; }`;
      await until(`${unit} on ${node}`, () => cluster.on(node, check));
    };
    await together(cluster.nodes.map(start));
    const kubeconfig = await cluster.on("cp1", `cat /etc/rancher/${program}/${program}.yaml`);
    await put(cluster.kubeconfig, kubeconfig.replace("127.0.0.1", HUB_ADDRESS));
    await until("every node to register", () => cluster.kubectl("get", "nodes", ...cluster.nodes));
    await until("the charts", () =>
      cluster.kubectl("wait", "-n", "kube-system", "--for=condition=Complete", "jobs", "--all", "--timeout=10s"),
    );
  },
});
