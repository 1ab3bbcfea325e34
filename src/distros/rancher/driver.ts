import { runChecks } from "../../checks/check.ts";
import { asReported, isOlder } from "../../facts/version.ts";
import type { Host } from "../../hosts/host.ts";
import { lastRun } from "../../hosts/last-run.ts";
import { layoutOf } from "../../hosts/layout.ts";
import type { Plan } from "../../planning/plan.ts";
import { upgradeIn } from "../../planning/progress.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import type { OpenDriver, Proposal } from "../driver.ts";
import { cleanUpRoute, releasePlan } from "../rollout/clean-up.ts";
import { askAnyHost, reachOf } from "../rollout/reach.ts";
import { surveyScene } from "../rollout/scene.ts";
import { rehearsalOf } from "../rollout/stages.ts";
import { reachedIn } from "../rollout/subject.ts";
import { type Basis, basisOf, basisSchema, nodeNamed, type PlannedNode } from "./basis.ts";
import { RANCHER_CHECKS } from "./checks/all.ts";
import type { Flavour } from "./flavour.ts";
import { apiLogin } from "./node/machine.ts";
import { remains } from "./node/remains.ts";
import { holdOf } from "./node/restore.ts";
import { recentLogs, service } from "./node/service.ts";
import { stagingStage, upgradePlan } from "./plan.ts";
import { basisFor, gatherFacts, hasChanged, type RancherFacts, revisedBasis } from "./propose.ts";
import { catalogueOf } from "./releases.ts";
import { restoreRoute } from "./rollback/restore.ts";
import { revertRoute } from "./rollback/revert.ts";
import { chartHandlers } from "./steps/charts.ts";
import { gateHandlers } from "./steps/gates.ts";
import type { Kit } from "./steps/kit.ts";
import { rollbackHandlers } from "./steps/rollback.ts";
import { upgradeHandlers } from "./steps/upgrade.ts";

const apiServersOf = ({ nodes }: Basis): PlannedNode[] => nodes.filter(({ apiServer }) => apiServer);

export const openRancher =
  (flavour: Flavour): OpenDriver =>
  (config, access) => {
    const reach = reachOf(config, access, apiLogin(flavour));
    const { api } = reach;
    const catalogue = catalogueOf(flavour, access);
    const hosts = (plan: Plan): Map<string, Host> => reach.hosts(basisOf(plan).nodes, apiServersOf(basisOf(plan)));

    function proposal(facts: RancherFacts, basis: Basis, staged: boolean): Proposal {
      const plan = upgradePlan(basis);
      const reached = reachedIn(facts, basis, hosts(plan));
      const isAhead = (hop: string): boolean =>
        facts.nodes.some(({ controlPlane, version }) => controlPlane && isOlder(version, asReported(hop)));
      const hops = plan.hops.filter((hop) => !staged || isAhead(hop));
      return {
        plan,
        facts,
        findings: runChecks(RANCHER_CHECKS, { facts, basis, hops, staged, reached, api }),
        apiServers: reach.each(apiServersOf(basis)),
      };
    }

    return {
      api,
      hosts,
      loginTo: reach.loginTo,
      newest: catalogue.newest,

      probes(plan, name) {
        const node = nodeNamed(basisOf(plan), name);
        return { kubelet: service(node), logs: (seconds) => recentLogs(node, seconds) };
      },

      async propose(version) {
        const facts = await gatherFacts(flavour, config, access, api);
        return proposal(facts, await basisFor(config, catalogue, facts, version), false);
      },

      async revise(upgrade, occasion) {
        hosts(upgrade.plan);
        const facts = await gatherFacts(flavour, config, access, api);
        return proposal(facts, await revisedBasis(config, catalogue, facts, upgrade, occasion), true);
      },

      async rollbacks(key, history, confirmedOff) {
        const upgrade = upgradeIn(history);
        const basis = basisOf(upgrade.plan);
        if (!basis.recovered && !hasChanged(upgrade)) return [cleanUpRoute(basis, history)];
        const given = { key, basis, history, confirmedOff, hosts: hosts(upgrade.plan) };
        const scene = await surveyScene(given, api, (layout, name) => remains(layout, nodeNamed(basis, name)));
        const restore = await restoreRoute(scene, history.length);
        return [revertRoute(scene, history.length), ...(restore ? [restore] : [])];
      },

      rehearsal: (plan) => rehearsalOf(basisOf(plan), stagingStage(basisOf(plan))),

      release: (history) => releasePlan(basisOf(upgradeIn(history).plan), history, "service", holdOf("<unit>")),

      async recover() {
        const why = "its backups cannot be found without the database";
        const { key, basis } = await askAnyHost(config, access, lastRun, why);
        if (!basis) throw new UpkeelError("no-backup", `No run has left a backup on ${config.name}'s servers.`);
        return { key, plan: upgradePlan({ ...basisSchema.parse(JSON.parse(basis)), recovered: true }) };
      },

      handlers(site, plan) {
        const basis = basisOf(plan);
        const node: Kit["node"] = ({ step }) => nodeNamed(basis, step.target);
        const kit: Kit = { site, basis, layout: layoutOf(site.key), mirror: catalogue, node };
        return { ...upgradeHandlers(kit), ...gateHandlers(kit), ...chartHandlers(kit), ...rollbackHandlers(kit) };
      },
    };
  };
