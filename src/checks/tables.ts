import { fileURLToPath } from "node:url";
import type { ClusterConfig } from "../config/config.ts";
import { type DataFile, readDataFile } from "../config/data-file.ts";
import { Problem } from "../config/shapes.ts";
import { UpkeelError } from "../runtime/errors.ts";

const SHIPPED = ["addons", "bad-releases", "removed-apis"];

let shipped: DataFile[] | undefined;

function readShipped(name: string): DataFile {
  const file = readDataFile(fileURLToPath(new URL(`../../assets/data/${name}.yaml`, import.meta.url)));
  if (file instanceof Problem) throw new UpkeelError("bad-install", file.message, { fix: "Install upkeel again." });
  return file;
}

/** The operator's files come first, so that their rows win. */
export function tablesFor({ dataFiles }: ClusterConfig): DataFile[] {
  shipped ??= SHIPPED.map(readShipped);
  return [...dataFiles, ...shipped];
}

/**
 * Whether a table's name for an image means this one, whatever the registry. Mirrors often flatten `calico/node` to
 * `mirrored-calico-node`. A name of one part must be the whole last part, or `cilium` would take in `policies-for-cilium`.
 */
export function isImage(image: string, name: string): boolean {
  const repository = `/${image.replace(/@.*/, "").replace(/:[^/]*$/, "")}`;
  const flat = (path: string): string => path.replace(/[/_]/g, "-");
  return name.includes("/") ? flat(repository).endsWith(flat(`/${name}`)) : repository.endsWith(`/${name}`);
}
