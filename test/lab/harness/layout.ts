import { homedir } from "node:os";
import { join } from "node:path";

/** What is kept between runs, and the nodes' disks. */
export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "upkeel-lab");
export const ROOTFS = join(CACHE, "rootfs");
export const DISKS = join(CACHE, "disks");
/** What the hub serves on port 8080. */
export const SERVED = join(CACHE, "served");
export const RELEASES = join(SERVED, "release");

/** Exists while a lab is up. Like the namespaces, it is one per machine. */
export const STATE = "/run/upkeel-lab";

export const HUB = "hub";
export const HUB_ADDRESS = "10.77.0.1";
export const MIRROR = `http://${HUB_ADDRESS}:8080`;
/** As in workload.yaml. */
export const WEB_SERVICE = "http://10.96.0.80/";

export const PREFIX = "upkeel-";
export const namespaceOf = (node: string) => PREFIX + node;
export const namespaceFileOf = (node: string) => `/run/netns/${namespaceOf(node)}`;

const hostNumber = (node: string) => (node.startsWith("cp") ? 10 : 20) + Number(node.replace(/\D+/, ""));
export const addressOf = (node: string) => `10.77.0.${hostNumber(node)}`;
export const podSubnetOf = (node: string) => `10.244.${hostNumber(node)}.0/24`;
export const macOf = (node: string) => `02:00:0a:4d:00:${hostNumber(node).toString(16).padStart(2, "0")}`;

/** A file that ships with the harness. */
export const harnessFile = (name: string) => join(import.meta.dirname, name);
