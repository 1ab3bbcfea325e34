import { minorOf } from "../../facts/version.ts";
import { committed, SIDE_BY_SIDE, stage, task } from "../../planning/build.ts";
import type { Plan, Stage } from "../../planning/plan.ts";
import { type Basis, basisOf } from "../kubeadm/basis.ts";
import { controlPlanesOf } from "../rollout/basis.ts";
import { imageOf, setupOf, versionsIn } from "./basis.ts";

/** One of kubeadm's plans, with what sealos needs around its stages. */
export function withSealos(plan: Plan): Plan {
  const basis = basisOf(plan);
  function around(one: Stage): Stage[] {
    const hop = plan.hops.find((version) => one.id === `addons-${version}`);
    if (hop)
      return [
        ...record(basis, `record-${hop}`, one.phase),
        one,
        ...(minorOf(hop) === 29 && crosses129(basis) ? identities(basis, `identities-${hop}`, one.phase) : []),
      ];
    if (one.id === "stage") return [...supply(basis), one];
    if (one.id !== "verify") return [one];
    const late = catchesUp(plan, basis) ? identities(basis, "identities", one.phase) : [];
    return [...record(basis, "record", one.phase), ...rootfs(basis, one.phase), ...late, one];
  }
  return { ...plan, stages: plan.stages.flatMap(around) };
}

function supply(basis: Basis): Stage[] {
  const setup = setupOf(basis);
  const versions = versionsIn(basis);
  const unpack = versions.map((version) =>
    task("stage-cluster-image", `unpack ${imageOf(setup, version)}`, { version }, version),
  );
  const load = versions.map((version) =>
    task("stage-registry", `add the ${version} images to ${setup.hub}`, { version }, version),
  );
  return [
    ...stage({ id: "cluster-images", phase: "stage", title: "Fetch the cluster images", limit: 1 }, [
      [setup.keeper, unpack],
    ]),
    ...stage(
      { id: "registry", phase: "stage", title: "Fill the embedded registry", limit: SIDE_BY_SIDE },
      basis.nodes.map(({ name }) => [name, setup.registries.includes(name) ? load : []]),
    ),
  ];
}

/**
 * The Clusterfile follows the control plane, hop by hop, so that `sealos add` is right wherever the run stops. The
 * keeper goes first, since the others' copies name its mount.
 */
function record(basis: Basis, id: string, phase: Stage["phase"]): Stage[] {
  const { keeper } = setupOf(basis);
  return stage(
    { id, phase, title: "Update the Clusterfile", limit: 1 },
    controlPlanesOf(basis)
      .toSorted((a, b) => Number(b.name === keeper) - Number(a.name === keeper))
      .map(({ name }) => [
        name,
        committed(task("record-version", "put the control plane's version in the Clusterfile")),
      ]),
  );
}

/** At 1.29 kubeadm changes the client certificates' identities, but only as it renews them. */
export const crosses129 = ({ applied, to }: Basis): boolean => minorOf(applied) < 29 && minorOf(to) >= 29;

/** A run, or a `sealos run`, can stop between kubeadm 1.29 and the reissue. Its revert and every later upgrade make up for it. */
const catchesUp = ({ purpose }: Plan, basis: Basis): boolean =>
  crosses129(basis) ? purpose === "revert" : purpose === "upgrade" && minorOf(basis.to) >= 29;

const identities = (basis: Basis, id: string, phase: Stage["phase"]): Stage[] =>
  stage(
    { id, phase, title: "Client certificates", limit: 1 },
    basis.nodes.map(({ name, keepsCertificates }) => [
      name,
      keepsCertificates ? [task("reissue-identities", "reissue client certificates from before 1.29")] : [],
    ]),
  );

const rootfs = (basis: Basis, phase: Stage["phase"]): Stage[] =>
  stage(
    { id: "rootfs", phase, title: "Update each node's rootfs", limit: SIDE_BY_SIDE },
    basis.nodes.map(({ name }) => [name, committed(task("align-rootfs", "put the installed binaries in the rootfs"))]),
  );
