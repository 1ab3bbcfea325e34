import { formatAddress } from "../../config/address.ts";
import type { Address, ClusterConfig } from "../../config/config.ts";
import type { OpenCluster, Overview } from "../../inspect/cluster.ts";
import { withCluster } from "../../runs/context.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { counted } from "../../runtime/words.ts";
import { tryLogins } from "../../ssh/trial.ts";
import { attempt, type Checkup, failed, passed, skipped, type Topic } from "./checkup.ts";

const API_FIX = "On a control-plane node, check that `kubectl get nodes` works with the node's own admin kubeconfig.";
const KUBECONFIG_FIX = "Check that `kubectl get nodes` works from here with the cluster's kubeconfig.";
const SSH_FIX = "Check that `ssh` to it works from here, with the user and key in upkeel.yaml.";

interface Machine {
  name: string;
  login: Address;
}

/** A machine that was logged in to, and let nobody become root, counts against sudo and not against SSH. */
async function checkMachines(cluster: ClusterConfig, env: NodeJS.ProcessEnv, machines: readonly Machine[]) {
  const logins = machines.map(({ login }) => login);
  const errors = await tryLogins(cluster.ssh, env, logins);
  const failures = machines.flatMap(({ name }, index) => {
    const error = errors[index];
    const kind = error instanceof UpkeelError && error.code.startsWith("ssh-sudo") ? "sudo" : "ssh";
    return error ? [failed({ kind, subject: `${cluster.name} ${name}` }, error, SSH_FIX)] : [];
  });
  return { failures, reached: machines.filter((_, index) => !errors[index]) };
}

export async function checkCluster(
  cluster: ClusterConfig,
  env: NodeJS.ProcessEnv,
  openCluster: OpenCluster,
): Promise<Checkup[]> {
  const overviewOf = async (config: ClusterConfig) => withCluster(openCluster(config), (opened) => opened.overview());
  const topic = (kind: Topic["kind"], node = ""): Topic => ({ kind, subject: `${cluster.name} ${node}`.trim() });
  const byAddress = (login: Address): Machine => ({ name: formatAddress(login), login });

  const hosts = await checkMachines(cluster, env, cluster.hosts.map(byAddress));
  if (!cluster.kubeconfig && hosts.reached.length === 0) {
    return [...hosts.failures, skipped(topic("api"), "It is reached through one of the hosts.")];
  }
  let overview: Overview;
  try {
    overview = await overviewOf({ ...cluster, hosts: hosts.reached.map(({ login }) => login) });
  } catch (error) {
    return [...hosts.failures, failed(topic("api"), error, cluster.kubeconfig ? KUBECONFIG_FIX : API_FIX)];
  }

  const { distribution, version, nodes } = overview;
  const machines = nodes.flatMap(({ name, login }) => (login ? [{ name, login }] : []));
  const { failures, reached } = await checkMachines(cluster, env, [...machines, ...cluster.etcdHosts.map(byAddress)]);
  const controlPlanes = new Set(nodes.flatMap(({ name, controlPlane }) => (controlPlane ? [name] : [])));
  const servers = cluster.kubeconfig ? [] : reached.filter(({ name }) => controlPlanes.has(name));
  const answers = servers.map(({ name, login }) =>
    attempt(topic("api", name), API_FIX, async () => {
      const alone = await overviewOf({ ...cluster, distribution, hosts: [login] });
      return `Its API server answers, on ${alone.version}.`;
    }),
  );
  const isTold = ({ summary }: Checkup) => failures.some((failure) => failure.summary === summary);
  return [
    passed(topic("api"), `${distribution} ${version}, with ${counted(nodes.length, "node")}.`),
    ...(await Promise.all(answers)),
    ...(reached.length
      ? [passed(topic("ssh"), `Logged in and became root on ${counted(reached.length, "machine")}.`)]
      : []),
    ...hosts.failures.filter((failure) => !isTold(failure)),
    ...failures,
  ];
}
