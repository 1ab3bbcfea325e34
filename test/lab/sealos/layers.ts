import { cp } from "node:fs/promises";
import { join } from "node:path";
import { erase, put } from "../harness/commands.ts";
import { CACHE } from "../harness/layout.ts";
import { builtVersions } from "../harness/releases.ts";
import { buildClusterImage, linkTo } from "./cluster-image.ts";
import { PROGRAMS } from "./programs.ts";

const HOME = "opt/lab-sealos";
/** What the stand-ins run on, and the lab's network rules. */
export const EVERY_NODE = join(CACHE, "sealos/every-node");
/** The sealos command, and the images that it can pull. */
export const FIRST_MASTER = join(CACHE, "sealos/first-master");

const here = (path: string) => join(import.meta.dirname, path);

/** Built anew for each cluster, since all that is large is a hard link. */
export async function buildLayers(): Promise<void> {
  await erase(EVERY_NODE, FIRST_MASTER);
  await cp(here("node"), EVERY_NODE, { recursive: true });
  const home = join(EVERY_NODE, HOME);
  for (const name of ["node", "registry"]) await linkTo(join(home, name), join(PROGRAMS, name));
  await cp(here("program"), join(home, "program"), { recursive: true });
  await put(join(home, "package.json"), JSON.stringify({ type: "module" }));
  for (const name of ["commander", "yaml"]) {
    await cp(here(`../../../node_modules/${name}`), join(home, "node_modules", name), { recursive: true });
  }

  await cp(here("sealos"), join(FIRST_MASTER, "usr/bin/sealos"));
  for (const version of await builtVersions()) {
    await buildClusterImage(join(FIRST_MASTER, HOME, "published", `v${version}`), version, join(PROGRAMS, "registry"));
  }
}
