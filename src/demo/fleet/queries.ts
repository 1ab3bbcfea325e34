import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Query } from "../../hosts/host.ts";
import { HOME } from "../../hosts/layout.ts";
import { SECOND } from "../../runtime/clock.ts";
import { isHealthyMember, servingVersion } from "./control-plane.ts";
import { INSPECTION } from "./inspection.ts";
import { backupAt, COMPONENTS, type Files, type Machine, runsOn, snapshotAt, straysOn } from "./machine.ts";
import type { Store, Stored } from "./store.ts";
import type { World } from "./world.ts";

type Params = Query<unknown>["params"];
export type Answer = (
  machine: Machine,
  params: Params,
  world: World,
) => Record<string, string | number | boolean | undefined>;

const text = (value: unknown): string => z.string().parse(value);

const imageOf = ({ manifests }: Files, name: keyof Files["manifests"]): string =>
  manifests[name] ? `registry.k8s.io/${name}:${manifests[name]}` : "";

const manifestFields = ({ files }: Machine) => ({
  images: COMPONENTS.slice(1)
    .map((name) => imageOf(files, name))
    .join("\n"),
  etcdImage: imageOf(files, "etcd"),
});

function memberFields(world: World, machine: Machine) {
  const url = (member?: Machine): string => `https://${member?.address}:2379`;
  const lines = world.members.map((name) => {
    const member = world.machines.get(name);
    return member && isHealthyMember(world, member)
      ? `${url(member)} is healthy: successfully committed proposal: took = 9ms`
      : `${url(member)} is unhealthy: failed to commit proposal: context deadline exceeded`;
  });
  return {
    own: url(machine),
    members: isHealthyMember(world, machine) ? lines.join("\n") : "Error: unhealthy cluster",
  };
}

function changesSince(then: Store, now: Store): string {
  const tables = ({ tables }: Store) => new Map<string, Map<string, Stored>>(Object.entries(tables));
  const lines = [...tables(now)].flatMap(([table, objects]) => {
    const where = (test: (object: Stored) => boolean) =>
      [...objects].filter(([, one]) => test(one)).map(([key]) => key);
    const groups = {
      created: where(({ created }) => created > then.revision),
      changed: where(({ created, modified }) => created <= then.revision && modified > then.revision),
      deleted: [...(tables(then).get(table)?.keys() ?? [])].filter((key) => !objects.has(key)),
    };
    return Object.entries(groups)
      .filter(([, keys]) => keys.length)
      .map(([how, keys]) => `${table} ${how} ${keys.length} ${keys.slice(0, 3)}`);
  });
  return lines.join("\n");
}

export const remains: Answer = (machine, params, { time }) => {
  const root = text(params.root);
  const backup = backupAt(machine, `${root}/backup-0`);
  const under = (prefix: string): string[] =>
    [...machine.directories.keys()].flatMap((path) => (path.startsWith(prefix) ? path.slice(prefix.length) : []));
  const age = (name: string): number => time.now - (snapshotAt(machine, `${root}/snapshot-${name}`)?.at ?? 0);
  return {
    ...manifestFields(machine),
    lastRun: runsOn(machine)[0] ?? "",
    rounds: under(`${root}/backup-`).join("\n"),
    kubelet: machine.files.kubelet,
    kubeletRuns: machine.kubelet.state === "running",
    configChanged: !isDeepStrictEqual(machine.files.config, backup?.files.config),
    manifestsChanged: !isDeepStrictEqual(machine.files.manifests, backup?.files.manifests ?? {}),
    trustChanged: machine.trust !== backup?.trust,
    etcdImageBefore: backup ? imageOf(backup.files, "etcd") : "",
    snapshots: under(`${root}/snapshot-`)
      .map((name) => `${name} ${Math.floor(age(name) / SECOND)}`)
      .join("\n"),
  };
};

export const UNIT_STATES = { running: "active/running", crashing: "activating/auto-restart", stopped: "inactive/dead" };

const ANSWERS: Record<string, Answer> = {
  ...INSPECTION,
  detect: (_, __, { distribution }) => ({ distribution: distribution.name }),
  hook: () => ({ code: 0, output: "" }),
  remains,
  machine: (machine) => ({
    ...manifestFields(machine),
    hostname: machine.name,
    machineId: `machine-${machine.name}`,
    install: machine.install,
    kubelet: machine.files.kubelet,
    kubeletConfig: JSON.stringify(machine.files.config.settings),
    criSocket: "",
    lacks: "",
    freeKb: machine.freeKb,
    etcdKb: machine.data ? 120_000 : "",
    hasPatches: false,
    setUpBy: "",
  }),
  kubelet: ({ files, kubelet: { state, version, restarts, startedAt } }) => ({
    installed: files.kubelet,
    running: state === "running" ? version : "",
    state: UNIT_STATES[state],
    restarts,
    startedAt: state === "running" ? startedAt : "",
  }),
  logs: ({ journal }, { seconds }, { time }) => ({
    logs: journal.flatMap(({ at, line }) => (at >= time.now - Number(seconds) * SECOND ? line : [])).join("\n"),
  }),
  damage(machine, { directories }) {
    const paths = z.array(z.string()).parse(directories);
    const missing = paths.find((path) => !machine.directories.has(path));
    return { damage: missing && `${missing} is missing or damaged: No such file or directory` };
  },
  "missing-image": ({ directories }, { list }) => ({
    missing: directories.has(posix.dirname(text(list))) ? undefined : "its images have not been listed",
  }),
  exists: ({ directories }, { path }) => ({
    exists: [...directories.keys()].some((one) => `${one}/`.startsWith(`${text(path)}/`)),
  }),
  "kubeadm-traces": (machine, { since }) => ({
    ...manifestFields(machine),
    configWritten: machine.configWrittenAt >= (backupAt(machine, posix.dirname(text(since)))?.at ?? 0),
  }),
  "etcd-health": (machine, _, world) => memberFields(world, machine),
  "control-plane-health": (machine, _, world) => ({
    ...memberFields(world, machine),
    processes: COMPONENTS.map((name) => `${name}=${machine.staticPods.get(name)?.pid ?? ""}`).join("\n"),
    readyz: servingVersion(world, machine) ? "ok" : `curl: (7) Failed to connect to ${machine.address} port 6443`,
    serving: servingVersion(world, machine) ?? "",
  }),
  "since-snapshot"(machine, params, world) {
    const snapshot = snapshotAt(machine, text(params.snapshot));
    if (!snapshot || !isHealthyMember(world, machine)) return { bumps: true, known: false };
    const membersChanged = !isDeepStrictEqual(snapshot.members, world.members);
    return { bumps: true, known: true, membersChanged, changes: changesSince(snapshot.store, world.store) };
  },
  "last-run"(machine) {
    const [key = ""] = runsOn(machine);
    return { key, basis: backupAt(machine, `${HOME}/runs/${key}/backup-0`)?.basis ?? "" };
  },
  "still-running"(machine, params) {
    const backup = backupAt(machine, text(params.backup));
    const kubelet = machine.kubelet.state === "running" ? ["kubelet"] : [];
    return { running: [...kubelet, ...straysOn(machine, backup?.pods ?? [])].join("\n") };
  },
};

/** What a query's script would print: all strings. */
export function fieldsFor(world: World, machine: Machine, kind: string, params: Params): Record<string, string> {
  const answer = world.distribution.answers?.[kind] ?? ANSWERS[kind];
  if (!answer) throw new TypeError(`The simulator has no query "${kind}".`);
  const fields = Object.entries(answer(machine, params, world));
  return Object.fromEntries(fields.flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])));
}
