import { runChecks } from "../../checks/check.ts";
import type { Address } from "../../config/config.ts";
import { isOlder, oldest } from "../../facts/version.ts";
import type { Host } from "../../hosts/host.ts";
import { layoutOf } from "../../hosts/layout.ts";
import type { Plan } from "../../planning/plan.ts";
import type { Execution } from "../../planning/progress.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import type { OpenDriver, Proposal } from "../driver.ts";
import { type Basis, basisOf, basisSchema, controlPlanesOf, type PlannedNode } from "./basis.ts";
import { KUBEADM_CHECKS } from "./checks/all.ts";
import { reachedIn } from "./checks/subject.ts";
import { addressOf, gatherFacts, type KubeadmFacts } from "./facts.ts";
import { apiLogin } from "./node/machine.ts";
import { lastRun } from "./node/remains.ts";
import { rehearsalOf, upgradePlan } from "./plan.ts";
import { basisFor } from "./propose.ts";
import { hasChanged, revisedBasis } from "./revise.ts";
import { cleanUpPlan } from "./rollback/clean-up-plan.ts";
import { restoreRoute } from "./rollback/restore.ts";
import { revertRoute } from "./rollback/revert.ts";
import { recordsIn, surveyScene } from "./rollback/scene.ts";
import { backupHandlers } from "./steps/backup.ts";
import { dryStartHandlers } from "./steps/dry-start.ts";
import { gateHandlers } from "./steps/gates.ts";
import type { Kit } from "./steps/kit.ts";
import { rollbackHandlers } from "./steps/rollback.ts";
import { stagingHandlers } from "./steps/staging.ts";
import { upgradeHandlers } from "./steps/upgrade.ts";

function upgradeIn([upgrade]: readonly Execution[]): Execution {
  if (!upgrade) throw new TypeError("A run's history begins with its upgrade.");
  return upgrade;
}

function undoStaging(history: readonly Execution[], purpose: "clean-up" | "release"): Plan {
  const basis = basisOf(upgradeIn(history).plan);
  const records = recordsIn(history);
  const locked = records("lock", basis.cluster.name).some(({ state }) => state !== "failed");
  const drained = basis.nodes
    .map(({ name }) => name)
    .filter((name) => purpose === "clean-up" && records("drain", name).length);
  const held = basis.nodes
    .map(({ name }) => name)
    .filter((name) => records("stop-node", name).length && records("start-node", name).at(-1)?.state !== "done");
  return cleanUpPlan(basis, history.length, purpose, { locked, drained, held });
}

export const openKubeadm: OpenDriver = (config, access, clock) => {
  /** The control-plane nodes that the API can be reached through: those in the config, then those discovered. */
  const ways = new Map<string, Address>(config.hosts.map((address) => [`${address.host} ${address.port}`, address]));
  const api = access.api(() => [...ways.values()], apiLogin);

  function hosts(plan: Plan): Map<string, Host> {
    const basis = basisOf(plan);
    for (const node of controlPlanesOf(basis)) {
      const address = addressOf(config, node.name, node.address);
      ways.set(`${address.host} ${address.port}`, address);
    }
    return new Map(basis.nodes.map(({ name, address }) => [name, access.host(addressOf(config, name, address))]));
  }

  async function proposal(facts: KubeadmFacts, basis: Basis, staged: boolean): Promise<Proposal> {
    const plan = upgradePlan(basis);
    const reached = reachedIn(facts, basis, hosts(plan));
    const behind = oldest([facts.configured, ...reached.flatMap(({ machine }) => machine.images)]);
    const hops = plan.hops.filter((hop) => !staged || isOlder(behind, hop));
    const archives = await access.releases.imageArchives(basis.to, basis.nodes[0]?.arch ?? "");
    const alone = ({ name, address }: PlannedNode) => access.api(() => [addressOf(config, name, address)], apiLogin);
    return {
      plan,
      facts,
      findings: runChecks(KUBEADM_CHECKS, {
        facts,
        basis,
        hops,
        staged,
        airGapped: archives.length > 0,
        reached,
        clock,
      }),
      apiServers: new Map(controlPlanesOf(basis).map((node) => [node.name, alone(node)])),
    };
  }

  return {
    api,
    hosts,

    async propose(version) {
      const facts = await gatherFacts(config, access, api);
      return proposal(facts, await basisFor(config, access.releases, facts, version), false);
    },

    async revise(upgrade, occasion) {
      hosts(upgrade.plan);
      const facts = await gatherFacts(config, access, api);
      return proposal(facts, await revisedBasis(config, access.releases, facts, upgrade, occasion), true);
    },

    async rollbacks(key, history, confirmedOff) {
      const upgrade = upgradeIn(history);
      const basis = basisOf(upgrade.plan);
      if (!basis.recovered && !hasChanged(upgrade)) {
        const summary = "Removes what was staged. Nothing that runs was changed.";
        return [{ route: "clean-up", summary, loses: [], unreachable: [], plan: undoStaging(history, "clean-up") }];
      }
      const scene = await surveyScene({ key, basis, history, confirmedOff, hosts: hosts(upgrade.plan) }, api);
      const restore = await restoreRoute(scene, history.length);
      return [revertRoute(scene, history.length), ...(restore ? [restore] : [])];
    },

    rehearsal: (plan) => rehearsalOf(basisOf(plan)),

    release: (history) => undoStaging(history, "release"),

    async recover() {
      if (!config.hosts.length) {
        throw new UpkeelError(
          "no-hosts",
          `${config.name} has no \`hosts\`, so its backups cannot be found without the database.`,
        );
      }
      const { key, basis } = await Promise.any(config.hosts.map((address) => access.host(address).read(lastRun))).catch(
        (all: AggregateError) => Promise.reject(all.errors[0]),
      );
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
      };
    },
  };
};
