import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { isHealthyMember, servingVersion } from "../control-plane.ts";
import { backupAt, type Machine } from "../machine.ts";
import { type Answer, remains, UNIT_STATES } from "../queries.ts";
import type { World } from "../world.ts";
import { digestOfChart, manifestsOn } from "./charts.ts";
import type { Installation } from "./installation.ts";

const REFUSED = "curl: (7) Failed to connect to 127.0.0.1";

function etcdFields(world: World, machine: Machine) {
  const process = machine.staticPods.get("etcd");
  if (!process || process.readyAt > world.time.now) return { etcdHealth: `${REFUSED} port 2381`, etcdMetrics: "" };
  const peers = world.members.filter(
    (name) => name !== machine.name && world.machines.get(name)?.staticPods.has("etcd"),
  );
  return {
    etcdHealth: isHealthyMember(world, machine) ? '{"health":"true"}' : '{"health":"false","reason":"RAFT NO LEADER"}',
    etcdMetrics: [
      `etcd_server_version{server_version="${process.version}"} 1`,
      `process_start_time_seconds ${process.readyAt / 1000}`,
      ...peers.map((name) => `etcd_network_active_peers{Remote="${name}"} 1`),
    ].join("\n"),
  };
}

export function rancherAnswers(installation: Installation): Record<string, Answer> {
  const { flavour, sqlite = false } = installation.spec;

  /** RKE2 starts a kubelet that exits again and again, and stays up itself. */
  function service(machine: Machine) {
    const { state, restarts, startedAt } = machine.kubelet;
    const own = flavour === "rke2" && state === "crashing" ? "running" : state;
    return {
      installed: machine.files.kubelet,
      state: UNIT_STATES[own],
      restarts: flavour === "k3s" ? restarts : 0,
      startedAt: own === "running" ? Math.max(startedAt, installation.of(machine).startedAt) : "",
    };
  }

  return {
    service,

    machine(machine) {
      const { settings, active, archives, zstd = false, byRancher = false } = installation.of(machine);
      return {
        hostname: machine.name,
        machineId: `machine-${machine.name}`,
        unit: installation.unitOf(machine),
        binary: `${machine.install === "dnf" ? "/usr" : "/usr/local"}/bin/${flavour}`,
        dataDir: settings["data-dir"] ?? `/var/lib/rancher/${flavour}`,
        kubeconfig: `/etc/rancher/${flavour}/${flavour}.yaml`,
        installed: machine.files.kubelet,
        install: machine.install === "dnf" ? "rpm" : "file",
        writable: true,
        settings: Object.entries(settings)
          .map((pair) => pair.join("="))
          .join("\n"),
        edited: isDeepStrictEqual(settings, active) ? "" : `/etc/rancher/${flavour}/config.yaml`,
        archives: archives.join("\n"),
        zstd,
        archivesKb: archives.length * 700_000,
        sqlite: sqlite && !!machine.data,
        storeKb: machine.data ? 120_000 : 0,
        byRancher,
        lacks: "",
        freeKb: machine.freeKb,
        dataFreeKb: machine.freeKb,
        dataSizeKb: 80_000_000,
      };
    },

    "server-health"(machine, { etcd, apiServer }, world) {
      const serving = servingVersion(world, machine) ?? "";
      const tag = flavour === "rke2" && machine.files.manifests.etcd;
      return {
        ...service(machine),
        ...(etcd ? etcdFields(world, machine) : { etcdHealth: "", etcdMetrics: "" }),
        readyz: serving ? "ok" : apiServer ? `${REFUSED} port 6443` : "",
        serving,
        etcdImage: tag ? `index.docker.io/rancher/hardened-etcd:v${tag}-k3s1` : "",
      };
    },

    "bundled-charts": (machine) => ({
      charts: [...manifestsOn(installation, machine)]
        .map(([name, content]) => `${name} ${digestOfChart(content)}`)
        .join("\n"),
    }),

    "absent-image": (machine, { images }) => ({
      absent: z
        .array(z.string())
        .parse(images)
        .find((image) => !installation.of(machine).images.has(image)),
    }),

    remains(machine, params, world) {
      const before = backupAt(machine, `${params.root}/backup-0`)?.files.manifests;
      const { server, joinsAt = "" } = installation.of(machine);
      return {
        ...remains(machine, params, world),
        installed: machine.files.kubelet,
        active: service(machine).state.startsWith("active/"),
        podsKept: !server || (flavour === "rke2" && isDeepStrictEqual(before, machine.files.manifests)),
        memberChanged: false,
        joinsAt,
      };
    },

    "still-running": ({ kubelet, staticPods, containers }) => ({
      running: [...(kubelet.state === "stopped" ? [] : [flavour]), ...staticPods.keys(), ...containers.keys()].join(
        "\n",
      ),
    }),

    "was-reset": ({ directories }, { mark }) => ({ reset: directories.has(`${mark}.done`) }),
  };
}
