import { asReported } from "../../../facts/version.ts";
import { startKubelet } from "../kubelet.ts";
import type { Machine } from "../machine.ts";
import { manifestsOf } from "../populate.ts";
import type { World } from "../world.ts";
import { etcdOf, type Flavour } from "./releases.ts";

type Strings = Record<string, string>;

export interface RancherNode {
  /** For a server that has only one of the two roles. */
  only?: "etcd" | "control-plane";
  /** Its merged config, with lists joined by commas. */
  settings: Strings;
  /** The image archives in agent/images. With any, it cannot reach a registry. */
  archives: string[];
  zstd?: boolean;
  byRancher?: boolean;
}

export interface RancherSpec {
  flavour: Flavour;
  /** k3s alone. Left out: etcd. */
  sqlite?: boolean;
  nodes?: Record<string, Partial<RancherNode>>;
  /** In ingress-nginx's HelmChartConfig. */
  defaultBackend?: { enabled: boolean | string; image?: { repository: string } };
  /** Plans of system-upgrade-controller, as the API serves them. */
  plans?: object[];
  /** Releases that the mirror lacks. */
  withheld?: RegExp;
  /** On arm64, the network plugin crashes again and again once its node has this release, or the cluster its chart. */
  flaps?: { version: string; from: "node" | "chart" };
}

interface NodeState extends RancherNode {
  server: boolean;
  /** The config that its service was started with. */
  active: Strings;
  /** The node that its config names as the `server` to join. */
  joinsAt?: string;
  startedAt: number;
  /** Whether the charts of this start have reached the API. */
  deployed: boolean;
  images: Set<string>;
}

/** What RKE2 or k3s has on a simulated cluster's machines. `spec` and a node's `settings` may be changed, as edits. */
export class Installation {
  private readonly nodes = new Map<string, NodeState>();

  constructor(readonly spec: RancherSpec) {}

  /** A machine that was not there at the start is an agent. */
  of({ name }: Pick<Machine, "name">): NodeState {
    const given = { settings: {}, archives: [], ...structuredClone(this.spec.nodes?.[name]) };
    const start = { server: false, active: { ...given.settings }, startedAt: 0, deployed: false };
    const node = this.nodes.get(name) ?? { ...given, ...start, images: new Set() };
    this.nodes.set(name, node);
    return node;
  }

  unitOf(machine: Machine): string {
    const { server } = this.of(machine);
    if (this.spec.flavour === "k3s") return server ? "k3s.service" : "k3s-agent.service";
    return server ? "rke2-server.service" : "rke2-agent.service";
  }

  /** A server's components are those of the program that it starts. SQLite is simulated as an etcd of one. */
  writeManifests(machine: Machine): void {
    const { server, only } = this.of(machine);
    if (!server) return;
    const { etcd: _, ...controlPlane } = manifestsOf(asReported(machine.files.kubelet));
    machine.files.manifests = {
      ...(only !== "control-plane" && { etcd: etcdOf(machine.files.kubelet) }),
      ...(only !== "etcd" && controlPlane),
    };
  }

  /** RKE2's static pods outlive the service, and k3s's components do not. */
  restart(world: World, machine: Machine): void {
    if (machine.held) return;
    const node = this.of(machine);
    Object.assign(node, { active: { ...node.settings }, startedAt: world.time.now, deployed: false });
    if (this.spec.flavour === "k3s") machine.staticPods.clear();
    this.writeManifests(machine);
    startKubelet(world, machine);
  }
}
