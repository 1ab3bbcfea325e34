import { runChecks } from "../../checks/check.ts";
import { capiSection } from "../../config/capi.ts";
import { survey } from "../../kube/survey.ts";
import { upgradeIn } from "../../planning/progress.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import type { OpenDriver, Proposal } from "../driver.ts";
import { type Basis, basisOf } from "./basis.ts";
import { CAPI_CHECKS } from "./checks/all.ts";
import { managementOf } from "./management.ts";
import { planOf, staging, upgradePlan } from "./plan.ts";
import { basisFor, revisedBasis, type Sight } from "./propose.ts";
import { releasesFor } from "./releases.ts";
import { cleanUpRoute, hasBegun, releasePlan, revertRoute } from "./rollback.ts";
import { changeHandlers } from "./steps/change.ts";
import { gateHandlers } from "./steps/gates.ts";
import { requireSame } from "./steps/kit.ts";
import { readRecord, record } from "./steps/record.ts";

export const openCapi: OpenDriver = (config, access) => {
  const { managed: ways } = access;
  if (!ways) {
    throw new UpkeelError("no-kubeconfig", `${config.name} is a Cluster API cluster, and has no \`kubeconfig\`.`, {
      fix: "Give it the management cluster's, in place of `hosts`.",
    });
  }
  const capi = config.capi ?? capiSection.parse({});
  const management = managementOf(ways.manager(), capi.cluster ?? config.name, capi.namespace);
  const api = ways.api(`the Secret ${capi.namespace}/${management.name}-kubeconfig`, management.kubeconfig);

  async function see(): Promise<Sight> {
    const managed = await management.read();
    return { config, capi, managed, facts: await survey(api) };
  }

  const proposal = (sight: Sight, basis: Basis): Proposal => ({
    plan: upgradePlan(basis),
    facts: sight.facts,
    findings: runChecks(CAPI_CHECKS, { ...sight, basis, management, api, resolve: ways.resolve }),
    apiServers: new Map(),
  });

  return {
    api,
    hosts: () => new Map(),
    newest: async (minor) => releasesFor(access, (await management.read()).controlPlane).newest(minor),

    async propose(wanted) {
      const sight = await see();
      const { resolve } = releasesFor(access, sight.managed.controlPlane);
      const arch = sight.facts.nodes.find((node) => node.arch)?.arch ?? "amd64";
      return proposal(sight, await basisFor(sight, wanted, (one) => resolve(one, arch)));
    },

    async revise({ plan }) {
      const sight = await see();
      requireSame(sight.managed, basisOf(plan));
      return proposal(sight, revisedBasis(sight, basisOf(plan)));
    },

    async rollbacks(_key, history) {
      const upgrade = upgradeIn(history);
      const basis = basisOf(upgrade.plan);
      if (!hasBegun(upgrade)) return [cleanUpRoute(basis, history.length)];
      return [await revertRoute({ management, api, capi }, requireSame(await management.read(), basis), history)];
    },

    release: (history) => releasePlan(upgradeIn(history), history.length),

    rehearsal(plan) {
      const basis = basisOf(plan);
      const head = { from: basis.from, to: basis.to, hops: [] };
      return {
        staging: planOf(basis, { ...head, purpose: "upgrade", serial: 0 }, staging(basis)),
        cleanUp: planOf(basis, { ...head, purpose: "clean-up", serial: 1 }, []),
      };
    },

    async recover() {
      const { key, basis } = await readRecord(management);
      return { key, plan: upgradePlan(basis) };
    },

    handlers(site, plan) {
      const kit = { site, basis: basisOf(plan), capi, management };
      return { "capi-record": record(kit), ...changeHandlers(kit), ...gateHandlers(kit) };
    },
  };
};
