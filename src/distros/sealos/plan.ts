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
    if (hop) return [...record(basis, `record-${hop}`, one.phase), one, ...identities(basis, hop)];
    if (one.id === "stage") return [...supply(basis), one];
    if (one.id === "verify") return [...record(basis, "record", one.phase), ...rootfs(basis, one.phase), one];
    return [one];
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

/** Whether kubeadm, told not to renew, leaves certificates with the identities of before 1.29 at this hop. */
export const changesIdentities = (basis: Basis, hop: string): boolean =>
  minorOf(hop) === 29 && minorOf(basis.applied) < 29;

/** After the add-ons' stage, which has seen the binding that the new identities get their rights from. */
const identities = (basis: Basis, hop: string): Stage[] =>
  stage(
    { id: `identities-${hop}`, phase: "control-plane", title: "Reissue client certificates", limit: 1 },
    basis.nodes.map(({ name, keepsCertificates }) => [
      name,
      keepsCertificates && changesIdentities(basis, hop)
        ? [task("reissue-identities", "take client certificates out of system:masters")]
        : [],
    ]),
  );

const rootfs = (basis: Basis, phase: Stage["phase"]): Stage[] =>
  stage(
    { id: "rootfs", phase, title: "Update each node's rootfs", limit: SIDE_BY_SIDE },
    basis.nodes.map(({ name }) => [name, committed(task("align-rootfs", "put the installed binaries in the rootfs"))]),
  );
