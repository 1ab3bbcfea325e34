import { cp, mkdir, readFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { sh } from "../../../src/runtime/shell.ts";
import { put, run } from "./commands.ts";
import { DISKS, harnessFile, namespaceFileOf, namespaceOf, ROOTFS, STATE } from "./layout.ts";

const RUNC = ["runc", "--root", join(STATE, "runc")] as const;
/** The source under which the lab's mounts are listed, so that a teardown finds them all. */
const MOUNT_SOURCE = "upkeel-lab";

// No SYS_TIME, SYS_MODULE or SYS_RAWIO, which reach past the node; no SYS_RESOURCE, which a sandbox may lack.
const CAPABILITIES = `CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP NET_BIND_SERVICE
  NET_ADMIN NET_RAW IPC_LOCK SYS_CHROOT SYS_PTRACE SYS_ADMIN SYS_NICE MKNOD AUDIT_WRITE AUDIT_CONTROL SETFCAP SYSLOG BPF`
  .split(/\s+/)
  .map((name) => `CAP_${name}`);

export interface Disk {
  init: string;
  /** Directories of the harness that are copied onto the root. */
  files: readonly string[];
  /** Read-only layers above the Debian system. */
  layers: readonly string[];
  /** Path in the container → directory on the machine. */
  volumes: Record<string, string>;
}

export const diskOf = (name: string) => join(DISKS, name);
export const rootOf = (name: string) => join(DISKS, name, "root");

function runcConfig(name: string, { init, volumes }: Disk) {
  const mount = (destination: string, type: string, ...options: string[]) => ({
    destination,
    type,
    source: type,
    options,
  });
  return {
    ociVersion: "1.0.2",
    hostname: name,
    root: { path: "root" },
    mounts: [
      mount("/proc", "proc"),
      mount("/sys", "sysfs", "ro"),
      mount("/sys/fs/cgroup", "cgroup", "rw"),
      mount("/run", "tmpfs", "mode=755"),
      mount("/dev", "tmpfs", "mode=755"),
      mount("/dev/shm", "tmpfs"),
      mount("/dev/pts", "devpts", "newinstance", "ptmxmode=0666", "mode=0620", "gid=5"),
      ...Object.entries(volumes).map(([destination, source]) => ({ ...mount(destination, "bind", "rbind"), source })),
    ],
    process: {
      user: { uid: 0, gid: 0 },
      cwd: "/root",
      args: [init],
      env: ["container=lab", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"],
      capabilities: { bounding: CAPABILITIES, effective: CAPABILITIES, permitted: CAPABILITIES },
    },
    linux: {
      // Relative, so that the node stays within the limits of whoever started it.
      cgroupsPath: namespaceOf(name),
      resources: { devices: [{ allow: true, access: "rwm" }] },
      namespaces: [
        ...["pid", "ipc", "uts", "mount", "cgroup"].map((type) => ({ type })),
        { type: "network", path: namespaceFileOf(name) },
      ],
    },
  };
}

export async function createDisk(name: string, disk: Disk): Promise<void> {
  const [upper, work] = [join(diskOf(name), "upper"), join(diskOf(name), "work")];
  for (const path of [upper, work, rootOf(name), ...Object.values(disk.volumes)]) {
    await mkdir(path, { recursive: true });
  }
  // `volatile` skips every fsync: the disk is thrown away, and a node's crash does not reach the page cache.
  const options = `volatile,lowerdir=${[...disk.layers, ROOTFS].join(":")},upperdir=${upper},workdir=${work}`;
  await run(["mount", "-t", "overlay", MOUNT_SOURCE, "-o", options, rootOf(name)]);
  for (const files of disk.files) await cp(harnessFile(files), rootOf(name), { recursive: true });
  await put(join(diskOf(name), "config.json"), JSON.stringify(runcConfig(name, disk)));
}

export async function startContainer(name: string): Promise<void> {
  // The container keeps the descriptors that it was started with, so they must not be this process's pipes.
  const log = join(diskOf(name), "console.log");
  const script = sh`${RUNC} run -d -b ${diskOf(name)} ${name} </dev/null >${log} 2>&1 || { cat ${log}; exit 1; }`;
  await run(["sh", "-c", script.text]);
}

/** Runs a bash command as root in the container, without using its network. */
export const execIn = (name: string, command: string, input?: string) =>
  run([...RUNC, "exec", name, "bash", "-c", command], input);

/** Kills every process at once, and removes the container's cgroups. Its disk stays. */
export const killContainer = (name: string) => run([...RUNC, "delete", "--force", name]);

export const listContainers = async () => (await run([...RUNC, "list", "--quiet"])).split("\n").filter(Boolean);

export async function unmountDisks(except: readonly string[] = []): Promise<void> {
  for (const line of (await readFile("/proc/mounts", "utf8")).split("\n")) {
    const [source, escaped = ""] = line.split(" ");
    const root = escaped.replaceAll("\\040", " ");
    if (source === MOUNT_SOURCE && !except.includes(basename(dirname(root)))) await run(["umount", "--lazy", root]);
  }
}
