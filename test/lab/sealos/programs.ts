import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { sh } from "../../../src/runtime/shell.ts";
import { cached } from "../harness/cache.ts";
import { erase, run } from "../harness/commands.ts";
import { CACHE } from "../harness/layout.ts";

export const PROGRAMS = join(CACHE, "sealos/programs");

/** Node.js, and the real registry, unpacked from Debian's package. Needs the network, which the hub lacks. */
export function fetchSealosPrograms(): Promise<string> {
  const script = sh`
    cd ${PROGRAMS}
    apt-get -qq -o DPkg::Lock::Timeout=300 update
    apt-get -qq download docker-registry
    dpkg-deb --fsys-tarfile docker-registry_*.deb | tar -xO ./usr/bin/docker-registry | install /dev/stdin registry
    cp ${process.execPath} node`;
  return cached("sealos programs", [script.text, process.version], async () => {
    await erase(PROGRAMS);
    await mkdir(PROGRAMS, { recursive: true });
    await run(["bash", "-eo", "pipefail", "-c", script.text]);
  });
}
