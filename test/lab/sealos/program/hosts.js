// What sealos does to a host before and while it joins.
import { execFileSync } from "node:child_process";
import { hostsOf, rootfsOf } from "./clusterfile.js";
import { render } from "./templates.js";

export const DATA = "/var/lib/sealos/data/default";
export const ENDPOINT = "apiserver.cluster.local";
const ROOTFS = `${DATA}/rootfs`;

const sshTo = ({ spec }, ip) => [
  "ssh",
  "-q",
  "-i",
  spec.ssh.pk,
  "-oStrictHostKeyChecking=no",
  "-oUserKnownHostsFile=/dev/null",
  `root@${ip}`,
];

/** Runs a script on a host and returns its output. */
export function on(cluster, ip, script, input = "") {
  const [ssh, ...args] = sshTo(cluster, ip);
  return execFileSync(ssh, [...args, `set -e\n${script}`], { input, encoding: "utf8" }).trim();
}

export function send(cluster, ip, from, to, ...selection) {
  const unpack = `${sshTo(cluster, ip).join(" ")} 'mkdir -p ${to} && tar -xC ${to}'`;
  execFileSync("bash", ["-eo", "pipefail", "-c", `tar -cC ${from} "$@" | ${unpack}`, "send", ...selection]);
}

export const pointEndpointAt = (ip) => `sed -i '/ ${ENDPOINT}$/d' /etc/hosts; echo ${ip} ${ENDPOINT} >>/etc/hosts`;

/** Later mounts overwrite earlier ones. Only the registry's host gets their images. */
export function bootstrap(cluster, mounts, ip) {
  const { env } = rootfsOf(cluster);
  const [first] = hostsOf(cluster, "master");
  const worker = hostsOf(cluster, "node").includes(ip);
  for (const mount of mounts) {
    render([`${mount.mountPoint}/etc`], mount.env);
    send(cluster, ip, mount.mountPoint, ROOTFS, ...(ip === first ? [] : ["--exclude=./registry"]), ".");
  }
  on(
    cluster,
    ip,
    `export ${Object.entries(env)
      .map(([key, value]) => `${key}=${value}`)
      .join(" ")}
    mkdir -p ${DATA}/etc /etc/kubernetes/manifests
    cd ${ROOTFS}/scripts
    ../opt/sealctl render --clear ../etc
    echo ${first} $registryDomain >>/etc/hosts
    ${pointEndpointAt(worker ? env.defaultVIP : first)}
    ${worker ? `echo ${ip} lvscare.node.ip >>/etc/hosts` : "cp ../statics/audit-policy.yml /etc/kubernetes"}
    ${ip === first ? "bash init-registry.sh" : ""}
    bash init.sh`,
  );
}

/** Under the embedded registry's names alone. */
export function pullImages(cluster, ip) {
  const { env, labels } = rootfsOf(cluster);
  const rename = `sed 's|^[^/]*|${env.registryDomain}:${env.registryPort}|'`;
  on(
    cluster,
    ip,
    `kubeadm config images list --kubernetes-version ${labels.version} | ${rename} | xargs -n1 -P2 crictl pull`,
  );
}
