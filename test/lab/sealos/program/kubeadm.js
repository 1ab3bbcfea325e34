// kubeadm, configured and run as sealos does.
import { readFileSync } from "node:fs";
import { parseAllDocuments, stringify } from "yaml";
import { hostsOf, rootfsOf, WORKDIR } from "./clusterfile.js";
import { DATA, ENDPOINT, on, pointEndpointAt, pullImages, send } from "./hosts.js";

const LENGTHEN = "/opt/lab-sealos/program/lengthen-certificates.sh";
const apiVersion = "kubeadm.k8s.io/v1beta3";
const nodeRegistration = (ip) => ({ imagePullPolicy: "Never", kubeletExtraArgs: { "node-ip": ip } });
const volume = (name, path) => ({ name, hostPath: path, mountPath: path, pathType: "DirectoryOrCreate" });

function initConfig(cluster, ip) {
  const { env, labels, mountPoint } = rootfsOf(cluster);
  const shipped = parseAllDocuments(readFileSync(`${mountPoint}/etc/kubeadm.yml`, "utf8")).map((one) => one.toJS());
  const open = { "bind-address": "0.0.0.0", "feature-gates": "" };
  const added = {
    ClusterConfiguration: {
      kubernetesVersion: labels.version,
      controlPlaneEndpoint: `${ENDPOINT}:6443`,
      apiServer: {
        // The last is the lab's load balancer.
        certSANs: ["127.0.0.1", ENDPOINT, env.defaultVIP, ...hostsOf(cluster, "master"), "10.77.0.1"],
        extraArgs: {
          "audit-log-path": "/var/log/kubernetes/audit.log",
          "audit-policy-file": "/etc/kubernetes/audit-policy.yml",
          "feature-gates": "",
        },
        extraVolumes: [volume("audit", "/etc/kubernetes"), volume("audit-log", "/var/log/kubernetes")],
      },
      controllerManager: { extraArgs: { ...open, "cluster-signing-duration": "876000h" } },
      scheduler: { extraArgs: open },
      etcd: { local: { extraArgs: { "listen-metrics-urls": "http://0.0.0.0:2381" } } },
    },
    KubeletConfiguration: {
      containerRuntimeEndpoint: `unix://${env.SEALOS_SYS_CRI_ENDPOINT}`,
      imageServiceEndpoint: `unix://${env.SEALOS_SYS_IMAGE_ENDPOINT}`,
      healthzBindAddress: "0.0.0.0",
    },
  };
  return [
    { apiVersion, kind: "InitConfiguration", nodeRegistration: nodeRegistration(ip) },
    ...shipped.filter(({ kind }) => kind !== "InitConfiguration").map((one) => ({ ...one, ...added[one.kind] })),
  ];
}

function kubeadm(cluster, ip, command, file, documents) {
  const config = documents.map((one) => stringify(one)).join("---\n");
  on(cluster, ip, `cd ${DATA}/etc; cat >${file}; kubeadm ${command} --config ${file}`, config);
}

const giveKubeconfig = (cluster, ip) =>
  on(cluster, ip, "mkdir -p .kube; install -m 600 /dev/stdin .kube/config", readFileSync(`${WORKDIR}/etc/admin.conf`));

export function init(cluster, ip) {
  pullImages(cluster, ip);
  on(
    cluster,
    ip,
    `mkdir -p /etc/kubernetes/pki/etcd; cd /etc/kubernetes/pki
    for pair in ca:kubernetes front-proxy-ca:front-proxy-ca etcd/ca:etcd-ca; do
      openssl req -quiet -x509 -newkey rsa:2048 -noenc -days 36500 -subj "/CN=\${pair#*:}" \\
        -addext keyUsage=digitalSignature,keyEncipherment,keyCertSign -keyout "\${pair%:*}.key" -out "\${pair%:*}.crt"
    done`,
  );
  kubeadm(cluster, ip, "init", "kubeadm-init.yaml", initConfig(cluster, ip));
  on(
    cluster,
    ip,
    `${LENGTHEN}; mkdir -p ${WORKDIR}/etc; cd /etc/kubernetes
    cp -r pki ${WORKDIR}; cp {admin,controller-manager,scheduler,kubelet}.conf ${WORKDIR}/etc`,
  );
  giveKubeconfig(cluster, ip);
}

function join(cluster, ip, through, file, more) {
  const command = on(cluster, hostsOf(cluster, "master")[0], "kubeadm token create --print-join-command");
  const [, token, hash] = /--token (\S+) +--discovery-token-ca-cert-hash (\S+)/.exec(command);
  const discovery = { bootstrapToken: { apiServerEndpoint: `${through}:6443`, token, caCertHashes: [hash] } };
  const config = { apiVersion, kind: "JoinConfiguration", discovery, nodeRegistration: nodeRegistration(ip), ...more };
  kubeadm(cluster, ip, "join", file, [config]);
  giveKubeconfig(cluster, ip);
}

export function joinMaster(cluster, ip) {
  pullImages(cluster, ip);
  const shared = [
    "sa.pub",
    "sa.key",
    ...["ca", "front-proxy-ca", "etcd/ca"].flatMap((ca) => [`${ca}.crt`, `${ca}.key`]),
  ];
  send(cluster, ip, `${WORKDIR}/pki`, "/etc/kubernetes/pki", ...shared);
  join(cluster, ip, hostsOf(cluster, "master")[0], "kubeadm-join-master.yaml", { controlPlane: {} });
  on(cluster, ip, `${LENGTHEN}; ${pointEndpointAt(ip)}`);
}

export function joinWorker(cluster, ip) {
  const { env, labels } = rootfsOf(cluster);
  join(cluster, ip, env.defaultVIP, "kubeadm-join-node.yaml");
  const lvscare = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "kube-sealos-lvscare", namespace: "kube-system" },
    spec: { hostNetwork: true, containers: [{ name: "kube-sealos-lvscare", image: labels.image }] },
  };
  on(cluster, ip, "cat >/etc/kubernetes/manifests/kube-sealos-lvscare.yaml", stringify(lvscare));
}
