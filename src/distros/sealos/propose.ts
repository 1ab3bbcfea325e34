import { X509Certificate } from "node:crypto";
import pLimit from "p-limit";
import type { ClusterConfig } from "../../config/config.ts";
import { newest, oldest, type WantedVersion } from "../../facts/version.ts";
import type { Access } from "../../hosts/access.ts";
import type { Host } from "../../hosts/host.ts";
import { SIDE_BY_SIDE } from "../../planning/build.ts";
import type { Clock } from "../../runtime/clock.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { listed } from "../../runtime/words.ts";
import type { Basis, PlannedNode } from "../kubeadm/basis.ts";
import { isManaged, LONG_LIVED } from "../kubeadm/checks/certificates.ts";
import type { KubeadmFacts } from "../kubeadm/facts.ts";
import { certificates } from "../kubeadm/node/condition.ts";
import { basisFor } from "../kubeadm/propose.ts";
import { machineOf } from "../rollout/visits.ts";
import type { Setup } from "./basis.ts";
import { heldImages } from "./node/cluster-image.ts";
import { clusterfileOf, readClusterfile } from "./node/clusterfile.ts";
import { type Installation, installation } from "./node/installation.ts";
import { isHeld, resolveImage } from "./releases.ts";

const CONTAINERD = "unix:///run/containerd/containerd.sock";

interface Found extends Installation {
  node: string;
  host: Host;
}

/** A node that did not answer is left to the checks, which say why. */
function installations(access: Access, facts: KubeadmFacts): Promise<Found[]> {
  const limit = pLimit(SIDE_BY_SIDE);
  const visits = [...facts.visits].filter(([, visit]) => "machine" in visit);
  return Promise.all(
    visits.map(([node, { address }]) =>
      limit(async () => ({ node, host: access.host(address), ...(await access.host(address).read(installation)) })),
    ),
  );
}

/** Every master has a copy of the Clusterfile. The one that counts is beside the sealos that holds the cluster's image. */
async function findKeeper(config: ClusterConfig, facts: KubeadmFacts, found: readonly Found[]) {
  const masters = found.filter(({ node, name }) => name && machineOf(facts, node)?.controlPlane);
  const read = masters
    .filter(({ hasSealos }) => hasSealos)
    .map(async (one) => {
      const file = await one.host.read(readClusterfile(clusterfileOf(one.name)));
      return typeof file === "string" ? [] : [{ ...one, file, held: await one.host.read(heldImages) }];
    });
  const able = (await Promise.all(read)).flat();
  const keeper = able.find(({ held, file }) => isHeld(held, file.image)) ?? able[0];
  if (keeper) return keeper;

  const silent = [...facts.visits].flatMap(([name, visit]) => ("error" in visit ? `${name}: ${visit.error}` : []));
  const besides = silent.length ? ` upkeel could not look on ${silent[0]}` : "";
  const [first] = masters;
  if (!first) {
    throw new UpkeelError("not-sealos", `No control-plane node of ${config.name} has a sealos rootfs.${besides}`, {
      fix: "If sealos did not make this cluster, correct `distribution`.",
    });
  }
  const path = clusterfileOf(first.name);
  const names = listed(masters.map(({ node }) => node));
  throw read.length
    ? new UpkeelError("clusterfile-unreadable", `sealos on ${config.name} has no usable ${path}.${besides}`, {
        fix: "Put there the Clusterfile as sealos saved it: block YAML, with a rootfs mount under status.mounts whose image is in spec.image.",
      })
    : new UpkeelError("sealos-missing", `The sealos command is not on ${names}.${besides}`, {
        fix: `upkeel has it fetch and mount cluster images. Install it on ${first.node}, with the Clusterfile at ${path}, and run it there from now on.`,
      });
}

export async function sealosBasis(
  config: ClusterConfig,
  access: Access,
  facts: KubeadmFacts,
  wanted: WantedVersion,
): Promise<Basis> {
  const found = await installations(access, facts);
  const { node, host, name, hub, file, held } = await findKeeper(config, facts, found);
  const registries = found.filter((one) => one.servesRegistry).map((one) => one.node);
  const { image, version, mountPoint, others } = file;
  const setup: Setup = { name, keeper: node, image, version, mountPoint, hub, registries };
  // `sealos run` writes its target into kubeadm-config before it upgrades anything, and leaves it there when it fails.
  const reached = newest(found.flatMap((one) => machineOf(facts, one.node)?.images ?? []));
  const configured = oldest([facts.configured, reached]);
  const basis = await basisFor(
    config,
    { ...facts, configured },
    {
      distribution: "sealos",
      wanted,
      resolve: (one) => resolveImage({ setup, keeper: host, held, releases: access.releases }, one),
      unfinished: others > 0 || version !== reached,
    },
  );
  return { ...basis, variant: setup };
}

/** sealos issues certificates for a hundred years, which a renewal would cut to one. Short-lived ones need theirs. */
async function hasLongLived(host: Host, clock: Clock): Promise<boolean> {
  return (await host.read(certificates)).some(({ path, pem }) => {
    const { ca, validTo } = new X509Certificate(pem);
    return !ca && isManaged(path) && Date.parse(validTo) - clock.now() > LONG_LIVED;
  });
}

export async function completeNodes(access: Access, clock: Clock, basis: Basis, facts: KubeadmFacts): Promise<Basis> {
  async function complete(node: PlannedNode): Promise<PlannedNode> {
    const visit = facts.visits.get(node.name);
    const asks = node.controlPlane && node.keepsCertificates === undefined && visit && "machine" in visit;
    return {
      ...node,
      // With no socket named, crictl would ask the shim, which finds images under names that kubeadm does not.
      criSocket: node.criSocket ?? CONTAINERD,
      keepsCertificates: asks ? await hasLongLived(access.host(visit.address), clock) : node.keepsCertificates,
    };
  }
  return { ...basis, nodes: await Promise.all(basis.nodes.map(complete)) };
}
