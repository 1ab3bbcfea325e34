import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { parseAllDocuments, stringify } from "yaml";
import { configOf, create, pull } from "./store.js";

export const WORKDIR = `${homedir()}/.sealos/default`;

/** The Cluster first, then any other documents. */
export function load() {
  const documents = parseAllDocuments(readFileSync(`${WORKDIR}/Clusterfile`, "utf8")).map((one) => one.toJS());
  const cluster = documents.find((one) => one?.kind === "Cluster");
  if (!cluster) throw new Error("the Clusterfile holds no Cluster");
  return [cluster, ...documents.filter((one) => one && one !== cluster)];
}

export function save(documents) {
  mkdirSync(WORKDIR, { recursive: true });
  const texts = documents.map((one) => stringify(one, { indentSeq: false, sortMapEntries: true, lineWidth: 0 }));
  writeFileSync(`${WORKDIR}/Clusterfile`, texts.join("\n---\n\n"));
}

export const hostsOf = ({ spec }, role) =>
  spec.hosts.flatMap(({ ips, roles }) => (roles.includes(role) ? ips.map((ip) => ip.split(":")[0]) : []));

/** sealos takes the cluster's version from this one. */
export const rootfsOf = ({ status }) => status.mounts.find(({ type }) => type === "rootfs");

/** Mounts every image of the spec anew, old ones included, and returns the mounts in the spec's order. */
export function mountImages({ spec, status }) {
  return spec.image.map((imageName) => {
    pull(imageName);
    const { Env, Labels } = configOf(imageName);
    const found = status.mounts.find((mount) => mount.imageName === imageName);
    const mount = found ?? { imageName, name: `default-${randomBytes(4).toString("hex")}` };
    if (!found) status.mounts.push(mount);
    // The real one puts the cluster's name before a container's.
    if (!mount.name.startsWith("default-")) mount.name = `default-${mount.name}`;
    return Object.assign(mount, {
      env: { ...Object.fromEntries(Env.map((pair) => pair.split("="))), ...mount.env },
      labels: Labels,
      mountPoint: create(mount.name, imageName),
      type: Labels["sealos.io.type"],
    });
  });
}
