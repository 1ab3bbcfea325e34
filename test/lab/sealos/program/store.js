// The machine's cluster images and their mounted containers, where sealos has buildah.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";

/** What can be pulled: a folder and its OCI config for each tag. */
const PUBLISHED = "/opt/lab-sealos/published";
const STORAGE = "/var/lib/containers/storage";
const STATE = `${STORAGE}/lab.json`;

export const state = () =>
  existsSync(STATE) ? JSON.parse(readFileSync(STATE, "utf8")) : { images: [], containers: {} };

function change(edit) {
  const edited = state();
  edit(edited);
  mkdirSync(STORAGE, { recursive: true });
  writeFileSync(STATE, JSON.stringify(edited));
}

const qualified = (image) => (/^[^/]*[.:][^/]*\//.test(image) ? image : `docker.io/${image}`);
const folderOf = (image) => `${PUBLISHED}/${/\/labring\/kubernetes:([\w.-]+)$/.exec(qualified(image))?.[1]}`;
export const idOf = (image) => createHash("sha256").update(folderOf(image)).digest("hex");

function publishedConfigOf(image) {
  if (existsSync(folderOf(image))) return JSON.parse(readFileSync(`${folderOf(image)}.json`, "utf8"));
  throw new Error(`initializing source docker://${qualified(image)}: reading manifest: manifest unknown`);
}

export function pull(image) {
  if (state().images.includes(qualified(image))) return;
  publishedConfigOf(image);
  change(({ images }) => images.push(qualified(image)));
}

/** With `docker://` before the name, the registry is asked and nothing is stored. */
export function configOf(image) {
  if (image.startsWith("docker://")) return publishedConfigOf(image.slice("docker://".length));
  if (!state().images.includes(qualified(image))) throw new Error(`${image}: image not known`);
  return publishedConfigOf(image);
}

export function remove(name) {
  const container = state().containers[name];
  if (!container) throw new Error(`removing container "${name}": container not known`);
  // It is no longer mounted after a reboot.
  spawnSync("umount", ["--lazy", container.mountPoint]);
  change(({ containers }) => delete containers[name]);
}

/** Mounts the image as a new container, in place of any that has the name. Returns the mount point. */
export function create(name, image) {
  if (state().containers[name]) remove(name);
  pull(image);
  const id = randomBytes(32).toString("hex");
  const mountPoint = `${STORAGE}/overlay/${id}/merged`;
  // The node's root is an overlay, which cannot be another's upper layer.
  const [upper, work] = ["diff", "work"].map((part) => `/run/containers/storage/${id}/${part}`);
  for (const path of [mountPoint, upper, work]) mkdirSync(path, { recursive: true });
  const options = `lowerdir=${folderOf(image)},upperdir=${upper},workdir=${work}`;
  execFileSync("mount", ["-t", "overlay", "overlay", "-o", options, mountPoint]);
  change(({ containers }) => Object.assign(containers, { [name]: { id, image: qualified(image), mountPoint } }));
  return mountPoint;
}
