import { runChecks } from "../../checks/check.ts";
import type { ClusterConfig } from "../../config/config.ts";
import { isOlder, oldest } from "../../facts/version.ts";
import type { Access } from "../../hosts/access.ts";
import type { Host } from "../../hosts/host.ts";
import { lastRun } from "../../hosts/last-run.ts";
import { layoutOf } from "../../hosts/layout.ts";
import type { Plan } from "../../planning/plan.ts";
import { upgradeIn } from "../../planning/progress.ts";
import type { Clock } from "../../runtime/clock.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import type { Driver, OpenDriver, Proposal } from "../driver.ts";
import { controlPlanesOf } from "../rollout/basis.ts";
import { cleanUpRoute, releasePlan } from "../rollout/clean-up.ts";
import { askAnyHost, reachOf } from "../rollout/reach.ts";
import { surveyScene } from "../rollout/scene.ts";
import { rehearsalOf } from "../rollout/stages.ts";
import { reachedIn } from "../rollout/subject.ts";
import { type Basis, basisOf, basisSchema } from "./basis.ts";
import { gatherFacts, type KubeadmFacts } from "./facts.ts";
import { apiLogin } from "./node/machine.ts";
import { remains } from "./node/remains.ts";
import { HOLD } from "./node/restore.ts";
import { stagingStage, upgradePlan } from "./plan.ts";
import { hasChanged, revisedBasis } from "./revise.ts";
import { restoreRoute } from "./rollback/restore.ts";
import { revertRoute } from "./rollback/revert.ts";
import { backupHandlers } from "./steps/backup.ts";
import { dryStartHandlers } from "./steps/dry-start.ts";
import { gateHandlers } from "./steps/gates.ts";
import type { Kit } from "./steps/kit.ts";
import { rollbackHandlers } from "./steps/rollback.ts";
import { stagingHandlers } from "./steps/staging.ts";
import { upgradeHandlers } from "./steps/upgrade.ts";
import { plainKubeadm, type Variant } from "./variant.ts";

export function kubeadmDriver(variant: Variant, config: ClusterConfig, access: Access, clock: Clock): Driver {
  const reach = reachOf(config, access, apiLogin);
  const { api } = reach;
  const hosts = (plan: Plan): Map<string, Host> => reach.hosts(basisOf(plan).nodes, controlPlanesOf(basisOf(plan)));

  async function proposal(facts: KubeadmFacts, outline: Basis, staged: boolean): Promise<Proposal> {
    const basis = await variant.complete(outline, facts);
    const plan = variant.amend(upgradePlan(basis));
    const reached = reachedIn(facts, basis, hosts(plan));
    const behind = oldest([facts.configured, ...reached.flatMap(({ machine }) => machine.images)]);
    const hops = plan.hops.filter((hop) => !staged || isOlder(behind, hop));
    const archives = await access.releases.imageArchives(basis.to, basis.nodes[0]?.arch ?? "");
    return {
      plan,
      facts,
      findings: runChecks(variant.checks, {
        facts,
        basis,
        hops,
        staged,
        airGapped: archives.length > 0,
        reached,
        clock,
      }),
      apiServers: reach.each(controlPlanesOf(basis)),
    };
  }

  return {
    api,
    hosts,
    loginTo: reach.loginTo,
    newest: (minor) => access.releases.newest(minor),

    async propose(version) {
      const facts = await gatherFacts(config, access, api);
      return proposal(facts, await variant.basisFor(facts, version), false);
    },

    async revise(upgrade, occasion) {
      hosts(upgrade.plan);
      const facts = await gatherFacts(config, access, api);
      return proposal(facts, revisedBasis(config, facts, upgrade, occasion), true);
    },

    async rollbacks(key, history, confirmedOff) {
      const upgrade = upgradeIn(history);
      const basis = basisOf(upgrade.plan);
      if (!basis.recovered && !hasChanged(upgrade)) return [cleanUpRoute(basis, history)];
      const scene = await surveyScene({ key, basis, history, confirmedOff, hosts: hosts(upgrade.plan) }, api, remains);
      const restore = await restoreRoute(scene, history.length);
      return [revertRoute(scene, history.length), ...(restore ? [restore] : [])].map((route) =>
        "plan" in route ? { ...route, plan: variant.amend(route.plan) } : route,
      );
    },

    rehearsal(plan) {
      const { staging, cleanUp } = rehearsalOf(basisOf(plan), stagingStage(basisOf(plan)));
      return { staging: variant.amend(staging), cleanUp };
    },

    release: (history) => releasePlan(basisOf(upgradeIn(history).plan), history, "kubelet", HOLD),

    async recover() {
      const why = "its backups cannot be found without the database";
      const { key, basis } = await askAnyHost(config, access, lastRun, why);
      if (!basis) throw new UpkeelError("no-backup", `No run has left a backup on ${config.name}'s control plane.`);
      return { key, plan: upgradePlan({ ...basisSchema.parse(JSON.parse(basis)), recovered: true }) };
    },

    handlers(site, plan) {
      const basis = basisOf(plan);
      const nodes = new Map(basis.nodes.map((node) => [node.name, node]));
      const kit: Kit = {
        site,
        basis,
        layout: layoutOf(site.key),
        jobs: variant.jobs,
        releases: access.releases,
        etcdHosts: config.etcdHosts.map((address) => access.host(address)),
        node({ step }) {
          const node = nodes.get(step.target);
          if (!node) throw new TypeError(`${step.target} is not a node of this plan.`);
          return node;
        },
      };
      return {
        ...stagingHandlers(kit),
        ...dryStartHandlers(kit),
        ...backupHandlers(kit),
        ...upgradeHandlers(kit),
        ...gateHandlers(kit),
        ...rollbackHandlers(kit),
        ...variant.handlers(kit),
      };
    },
  };
}

export const openKubeadm: OpenDriver = (config, access, clock) =>
  kubeadmDriver(plainKubeadm(config, access), config, access, clock);
