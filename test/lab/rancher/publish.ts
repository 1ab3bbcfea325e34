import { cp, mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { sh } from "../../../src/runtime/shell.ts";
import { cached } from "../harness/cache.ts";
import { erase, put, run } from "../harness/commands.ts";
import { execIn } from "../harness/container.ts";
import { CACHE, HUB } from "../harness/layout.ts";
import { minorOf } from "../harness/releases.ts";
import { publishImages } from "./images.ts";
import { type Flavour, publishedOf, type Release, standInFile } from "./releases.ts";

const RECIPE = ["publish.ts", "images.ts", "layer.ts", "launcher.c", "killall.sh", "build-rpms.sh"];
const recipe = () => Promise.all(RECIPE.map((name) => readFile(standInFile(name), "utf8")));

/** What matters of upstream's units: a start has no deadline, and a stop leaves the pods running. */
export const unitOf = (command: string, environmentFile: string) => `[Unit]
Description=The lab's stand-in for ${command.split(" ")[0]}

[Install]
WantedBy=multi-user.target

[Service]
Type=notify
EnvironmentFile=-/etc/default/%N
EnvironmentFile=-${environmentFile}
KillMode=process
Delegate=yes
TasksMax=infinity
TimeoutStartSec=0
Restart=always
RestartSec=5s
ExecStart=/usr/local/bin/${command}
`;

const compile = ({ version }: Release, path: string) =>
  run(["gcc", "-Os", `-DVERSION="${version}"`, "-o", path, standInFile("launcher.c")]);

const imageList = ({ images }: Release) =>
  Object.values(images)
    .map((image) => `docker.io/${image}\n`)
    .join("");

async function publishRke2(release: Release, directory: string): Promise<void> {
  const tree = join(CACHE, "scratch/rancher-bundle");
  await erase(tree);
  await compile(release, join(directory, "rke2.linux-amd64"));
  await cp(join(directory, "rke2.linux-amd64"), join(tree, "bin/rke2"));
  await cp(standInFile("killall.sh"), join(tree, "bin/rke2-killall.sh"));
  for (const role of ["server", "agent"]) {
    const unit = join(tree, "lib/systemd/system", `rke2-${role}`);
    await put(`${unit}.service`, unitOf(`rke2 ${role}`, "/usr/local/lib/systemd/system/%N.env"));
    await put(`${unit}.env`, "HOME=/root\n");
  }
  await run(["tar", "-C", tree, "-czf", join(directory, "rke2.linux-amd64.tar.gz"), "bin", "lib"]);
  for (const name of ["rke2-images", "rke2-images-core", "rke2-images-all"]) {
    await put(join(directory, `${name}.linux-amd64.txt`), imageList(release));
  }
  await publishImages(release, join(directory, "rke2-images.linux-amd64.tar.zst"));
  await cp(join(directory, "rke2-images.linux-amd64.tar.zst"), join(directory, "rke2-images-core.linux-amd64.tar.zst"));
}

async function publishK3s(release: Release, directory: string): Promise<void> {
  await compile(release, join(directory, "k3s"));
  await put(join(directory, "k3s-images.txt"), imageList(release));
  await publishImages(release, join(directory, "k3s-airgap-images-amd64.tar.zst"));
}

/** Lays a release out on the mirror under the names that it has on GitHub. */
export async function publish(release: Release): Promise<void> {
  const directory = join(publishedOf(release.program), release.version);
  await cached(`rancher ${release.version}`, [...(await recipe()), JSON.stringify(release)], async () => {
    await erase(directory);
    await mkdir(directory, { recursive: true });
    await (release.program === "rke2" ? publishRke2 : publishK3s)(release, directory);
    await run(["sh", "-ec", sh`cd ${directory}; sums=$(sha256sum *); echo "$sums" >sha256sum-amd64.txt`.text]);
  });
}

/** What upstream's channel server answers: the newest release of each minor. */
export function publishChannels(program: Flavour, releases: readonly Release[]): Promise<unknown> {
  const newest = new Map(releases.map(({ number, version }) => [`v${minorOf(number)}`, version]));
  const data = [...newest].map(([id, latest]) => ({ id, type: "channel", name: id, latest }));
  return put(join(publishedOf(program), "channels"), JSON.stringify({ type: "collection", data }));
}

/** As on rpm.rancher.io. */
export const repositoryOf = (minor: string) => `/rpm/rke2/stable/${minor}/centos/9/x86_64`;

export async function buildRpms(releases: readonly Release[]): Promise<void> {
  const builder = await readFile(standInFile("build-rpms.sh"), "utf8");
  for (const minor of new Set(releases.map(({ number }) => minorOf(number)))) {
    const versions = releases.filter(({ number }) => minorOf(number) === minor).map(({ version }) => version);
    const script = sh`sh -s ${`/srv${repositoryOf(minor)}`} ${versions}`;
    await cached(`rancher rpms ${minor}`, [...(await recipe()), ...versions], () => execIn(HUB, script.text, builder));
  }
}
