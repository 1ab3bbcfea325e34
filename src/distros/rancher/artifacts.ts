import { createHash } from "node:crypto";
import { minorOf } from "../../facts/version.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { type Basis, type PlannedNode, type Release, stagedOf, swapsOf } from "./basis.ts";
import { FLAVOURS } from "./flavour.ts";
import type { Catalogue } from "./releases.ts";

/** What each node is given of a release. */

type Outline = Pick<Basis, "flavour" | "rounds" | "nodes" | "charts" | "releases">;

const ON_EVERY_NODE = /\/(rke2-runtime|hardened-kubernetes|(mirrored-)?pause):/;
const ON_SERVERS = /\/(hardened-etcd|rke2-cloud-provider):/;

/** The archives that the node has now, in a format that it can unpack. A renamed one stands for the bundle. */
function archivesFor({ charts }: Outline, node: PlannedNode, version: string, offered: readonly string[]): string[] {
  const { flavour, arch, archives, zstd } = node;
  const inAnyFormat = (name: string): string | undefined => {
    const stem = name.replace(/\.(tar(\.\w+)?|tgz|tzst)$/, "");
    const formats = [name, `${stem}.tar.zst`, `${stem}.tar.gz`, `${stem}.tar`];
    return formats.find((one) => offered.includes(one) && (zstd || !one.endsWith(".zst")));
  };
  const bundle = FLAVOURS[flavour].bundle(arch);
  // From 1.36 the core archive has Traefik in the place of ingress-nginx.
  const nginx = archives.length && minorOf(version) >= 36 && charts.some(({ name }) => name === "rke2-ingress-nginx");
  return [
    ...archives.map((name) => inAnyFormat(name) ?? inAnyFormat(bundle) ?? `${bundle}.tar.gz`),
    ...(nginx ? [inAnyFormat(`rke2-images-ingress-nginx.linux-${arch}`) ?? []].flat() : []),
  ];
}

const namesFor = (basis: Outline, node: PlannedNode, version: string, offered: readonly string[]): string[] => [
  ...new Set([
    ...(node.install === "file" && swapsOf(basis, node).includes(version)
      ? [FLAVOURS[node.flavour].program(node.arch)]
      : []),
    ...archivesFor(basis, node, version, offered),
  ]),
];

const releaseFor = ({ releases }: Outline, { arch }: PlannedNode, version: string): Release | undefined =>
  releases.find((one) => one.version === version && one.arch === arch);

export function filesFor(basis: Basis, node: PlannedNode, version: string): Release["files"] {
  const files = releaseFor(basis, node, version)?.files ?? [];
  const offered = files.map(({ name }) => name);
  const names = namesFor(basis, node, version, offered);
  return files.filter(({ name }) => names.includes(name));
}

export function imagesFor(basis: Basis, node: PlannedNode, version: string): string[] {
  const images = node.archives.length ? [] : (releaseFor(basis, node, version)?.images ?? []);
  return images
    .filter((image) => node.controlPlane || ON_EVERY_NODE.test(image))
    .map((image) => (node.registry ? image.replace(/^[^/]+/, () => node.registry ?? "") : image));
}

/** Without the release's own list, only the name of RKE2's runtime image is known. The others are pulled as it starts. */
async function imagesIn(catalogue: Catalogue, node: PlannedNode, version: string, sums: Map<string, string>) {
  const name = FLAVOURS[node.flavour].imageList(node.arch);
  const list = await catalogue.text(`${version}/${name}`);
  if (list !== undefined && sums.has(name) && sums.get(name) !== createHash("sha256").update(list).digest("hex")) {
    throw new UpkeelError(
      "bad-release",
      `${version}/${name} at this cluster's \`releases\` does not match its checksum.`,
      {
        fix: "Fetch that release for the mirror again.",
      },
    );
  }
  const runtime = node.flavour === "rke2" ? `docker.io/rancher/rke2-runtime:${version.replace("+", "-")}` : "";
  return (list ?? runtime).split(/\s+/).filter((image) => ON_EVERY_NODE.test(image) || ON_SERVERS.test(image));
}

async function pin(catalogue: Catalogue, basis: Outline, version: string, node: PlannedNode): Promise<Release> {
  const { arch } = node;
  const pinned = releaseFor(basis, node, version);
  const takers = basis.nodes.filter((one) => one.arch === arch && stagedOf(basis, one).includes(version));
  const wantedOf = (sums: Map<string, string>): string[] => [
    ...new Set(takers.flatMap((one) => namesFor(basis, one, version, [...sums.keys()]))),
  ];
  const known = new Map(pinned?.files.map(({ name, sha256 }) => [name, sha256]));
  if (pinned && wantedOf(known).every((name) => known.has(name))) return pinned;

  // The checksums name every format, and a directory may hold only some.
  const [published = [], held] = await Promise.all([catalogue.checksums(version, arch), catalogue.list(version)]);
  const sums = new Map([...[...published].filter(([name]) => held?.includes(name) ?? true), ...known]);
  const files = wantedOf(sums).map((name) => {
    const sha256 = sums.get(name);
    if (sha256) return { name, sha256 };
    const otherwise = name.includes("images") ? " The .tar.zst serves where the nodes have `zstd`." : "";
    throw new UpkeelError("unknown-release", `This cluster's \`releases\` lacks ${version}/${name}, or its checksum.`, {
      fix: `Add it, with upstream's sha256sum-${arch}.txt.${otherwise}`,
    });
  });
  return { version, arch, files, images: pinned?.images ?? (await imagesIn(catalogue, node, version, sums)) };
}

/** What was pinned before stays as it is, so that only a node that joined during the run adds to it. */
export function pinReleases(catalogue: Catalogue, basis: Outline): Promise<Release[]> {
  const wanted = new Map(
    basis.nodes.flatMap((node) =>
      stagedOf(basis, node).map((version) => [`${version} ${node.arch}`, { version, node }]),
    ),
  );
  return Promise.all([...wanted.values()].map(({ version, node }) => pin(catalogue, basis, version, node)));
}
