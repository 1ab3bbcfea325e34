import { describeLosses, lossesOf } from "../checks/losses.ts";
import { isHoused, type Residents, residentsOf, type Whereabouts } from "../checks/residence.ts";
import { prospectOf } from "../checks/subject.ts";
import type { Driver, Proposal } from "../distros/driver.ts";
import { distributionOf, driverFor } from "../distros/registry.ts";
import type { ClusterFacts } from "../facts/cluster.ts";
import type { WantedVersion } from "../facts/version.ts";
import type { OpenAccess } from "../hosts/access.ts";
import type { KubeApi } from "../kube/api.ts";
import { survey } from "../kube/survey.ts";
import { listServices } from "../kube/system.ts";
import type { Plan } from "../planning/plan.ts";
import type { Execution } from "../planning/progress.ts";
import { upgradeIn } from "../planning/progress.ts";
import type { Rollback } from "../planning/rollback.ts";
import type { Clock } from "../runtime/clock.ts";
import { isTransient, UpkeelError } from "../runtime/errors.ts";
import { hooksLeft } from "../steps/hooks/planned.ts";
import { assess, reviewOf } from "./assess.ts";
import type { Workshop } from "./carry-out.ts";
import { carryOut } from "./carry-out.ts";
import type { Inspection, OpenCluster } from "./cluster.ts";
import { overviewOf } from "./overview.ts";
import { rehearse } from "./rehearse.ts";

export interface Surroundings {
  openAccess: OpenAccess;
  clock: Clock;
  whereabouts: Whereabouts;
  /** For hooks that run on the bot. */
  env?: NodeJS.ProcessEnv;
}

/** A config that now points at another cluster must not have this run's plans carried out there. */
function refuseAnother({ cluster }: Plan, facts: ClusterFacts | undefined): void {
  if (!facts || facts.id === cluster.id) return;
  throw new UpkeelError("another-cluster", `${cluster.name} is no longer the cluster that this run was approved for.`, {
    fix: "Correct its `hosts`, or abandon the run.",
  });
}

function withLosses(
  rollback: Rollback,
  facts: ClusterFacts | undefined,
  upgrade: Plan,
  housesUpkeel: boolean,
): Rollback {
  if (!("plan" in rollback)) return rollback;
  const { plan, ...route } = rollback;
  if (route.route === "restore" && housesUpkeel) {
    const refused = "upkeel or its database runs in this cluster. From outside it, run `upkeel rollback --from-nodes`.";
    return { ...route, refused };
  }
  const subject = facts && prospectOf(facts, { plan, progress: new Map() });
  return {
    ...route,
    loses: [...route.loses, ...(subject ? describeLosses(subject).map(({ summary }) => summary) : [])],
    plan: {
      ...plan,
      summary: route.summary,
      losses: [...new Set([...upgrade.losses, ...(subject ? lossesOf(subject) : [])])],
    },
  };
}

export const clustersThrough =
  ({ openAccess, clock, whereabouts, env = {} }: Surroundings): OpenCluster =>
  (config) => {
    const access = openAccess(config);
    const drivers = new Map<string, Driver>();

    function driverNamed(distribution: string): Driver {
      const driver = drivers.get(distribution) ?? driverFor(config.name, distribution)(config, access, clock);
      drivers.set(distribution, driver);
      return driver;
    }

    /** A plan remembers its distribution, so a run goes on while no node could be asked for it. */
    const driverOf = ({ cluster }: Plan): Driver => driverNamed(cluster.distribution);
    const workshopFor = (plan: Plan): Workshop => ({
      driver: driverOf(plan),
      hooks: { hooks: config.hooks, env },
      clock,
    });
    const detected = async (): Promise<Driver> => driverNamed(await distributionOf(config, access));

    const residentsIn = async (api: KubeApi, facts: ClusterFacts): Promise<Residents> =>
      residentsOf(facts, whereabouts.databaseHost ? await listServices(api) : [], whereabouts);

    async function assessed(proposal: Proposal, approved?: Execution): Promise<Inspection> {
      const { api } = driverOf(proposal.plan);
      return assess(proposal, { config, api, residents: await residentsIn(api, proposal.facts) }, approved);
    }

    const inspect = async (version: WantedVersion): Promise<Inspection> =>
      assessed(await (await detected()).propose(version));

    return {
      async overview() {
        const distribution = await distributionOf(config, access);
        return { distribution, ...(await overviewOf(driverNamed(distribution))) };
      },

      inspect,

      async dryStart(version, log) {
        const inspection = await inspect(version);
        return rehearse(workshopFor(inspection.plan), inspection, log);
      },

      async review(upgrade, occasion) {
        const proposal = await driverOf(upgrade.plan)
          .revise(upgrade, occasion)
          .catch((error: unknown) => {
            if (occasion !== "retry" || !isTransient(error)) throw error;
          });
        // The step that is retried may be the one that brings the API back.
        if (!proposal) return { plan: upgrade.plan, findings: [] };
        refuseAnother(upgrade.plan, proposal.facts);
        return reviewOf(upgrade.plan, await assessed(proposal, upgrade), occasion);
      },

      async rollbacks(key, history, confirmedOff) {
        const upgrade = upgradeIn(history).plan;
        const driver = driverOf(upgrade);
        const [routes, facts] = await Promise.all([
          driver.rollbacks(key, history, confirmedOff),
          survey(driver.api).catch(() => undefined),
        ]);
        refuseAnother(upgrade, facts);
        const residents = facts && (await residentsIn(driver.api, facts));
        // With the API down, only the plan remembers. A terminal outside, on a database of its own, depends on nothing there.
        const housed = residents
          ? isHoused(residents)
          : !!upgrade.housesUpkeel && !!(whereabouts.podName ?? whereabouts.databaseHost);
        const owed = hooksLeft(upgradeIn(history));
        return routes.map((route) =>
          withLosses({ ...route, summary: [route.summary, ...owed].join(" ") }, facts, upgrade, housed),
        );
      },

      release: (history) => driverOf(upgradeIn(history).plan).release(history),

      async recover() {
        const { key, plan } = await (await detected()).recover();
        return { key, upgrade: { plan, progress: new Map() } };
      },

      carryOut: (work) => carryOut(workshopFor(work.plan), work),
      close: () => access.close(),
    };
  };
