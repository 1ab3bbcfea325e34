import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { oldest } from "../../../facts/version.ts";
import { counted } from "../../../runtime/words.ts";
import { controlPlanesOf } from "../../rollout/basis.ts";
import { readEach } from "../../rollout/subject.ts";
import { hopsOf } from "../basis.ts";
import { ETCD_NEEDED, hasEtcd36, unsafeHop } from "../etcd-path.ts";
import { serverHealth } from "../node/service.ts";
import type { Subject } from "./subject.ts";

export const shape: Check<Subject> = {
  about: "the cluster's shape",
  finds: {
    "api-gap": "Too few servers to keep the API up while one restarts.",
    "external-datastore": "The datastore is external, so upkeel neither backs it up nor restores it.",
    "single-node": "The only node is not drained.",
  },
  run({ basis, hops }) {
    const apiServers = basis.nodes.filter(({ apiServer }) => apiServer).length;
    const few = [
      ...(apiServers < 2 ? [counted(apiServers, "API server")] : []),
      ...(basis.datastore === "etcd" && basis.members < 3 ? [counted(basis.members, "etcd member")] : []),
    ];
    return [
      ...finding("api-gap", "warning", hops.length ? few : [], (count) => ({
        summary: `With ${count}, the API is down while a server restarts, for up to a few minutes a time. Running pods go on.`,
        fix: "Three servers would keep it up.",
      })),
      ...finding(
        "external-datastore",
        "judgement",
        basis.datastore === "external" && hops.length ? ["datastore"] : [],
        () => ({
          summary:
            "The datastore is external. upkeel takes no snapshot of it, and so cannot undo a minor upgrade of the servers.",
          fix: "Back the database up with its own tools just before the window, then accept this.",
        }),
      ),
      ...finding("single-node", "note", basis.drain ? [] : ["one"], () => ({
        summary: "The cluster has one node, so it is not drained, and its pods may restart where they are.",
        fix: "Expect a short outage of its workloads.",
      })),
    ];
  },
};

export const etcd: Check<Subject> = {
  about: "etcd",
  finds: {
    "etcd-quorum-lost": "An etcd member is unhealthy, so restarting another could lose the quorum.",
    "etcd-nospace": "etcd has raised an alarm (a blocker), or a member is above 80% of its quota.",
    "etcd-member-unseen": "etcd has a member that is no Node, which the run would leave behind.",
    "etcd-version-path": `The run brings etcd 3.6, and \`releases\` has no release with ${ETCD_NEEDED} to go through first.`,
    "etcd-stepping-stone": `A hop was added to bring etcd to ${ETCD_NEEDED} before 3.6. A note.`,
  },
  async run({ basis, hops, reached }) {
    if (basis.datastore !== "etcd") return [];
    const { answers, gaps } = await readEach(
      this.about,
      reached.filter(({ node }) => node.etcd),
      async ({ host, node }) => (await host.read(serverHealth(node))).member,
    );
    const where = (test: (member: (typeof answers)[number]["answer"]) => unknown) =>
      answers.filter(({ answer }) => test(answer));
    const alarmed = where(({ healthy, error }) => !healthy && error.includes("NOSPACE"));
    const sick = where(({ healthy, error }) => !healthy && !error.includes("NOSPACE"));
    const from = oldest(controlPlanesOf(basis).map(({ kubelet }) => kubelet));
    const unsafe = hops.filter((hop) => hop === unsafeHop(basis.flavour, from, hopsOf(basis)));
    const compact =
      "Compact and defragment etcd, disarm the alarm, and raise quota-backend-bytes under `etcd-arg` if the data needs it.";
    return [
      ...finding(
        "etcd-quorum-lost",
        "blocker",
        sick.map(({ node, answer }) => `${node.name} (${answer.error})`),
        (names) => ({
          summary: `etcd is unhealthy on ${names}, so it cannot spare a member for the upgrade.`,
          fix: "Mend or replace that server first.",
        }),
      ),
      ...finding(
        "etcd-nospace",
        alarmed.length ? "blocker" : "warning",
        (alarmed.length ? alarmed : where(({ fullness }) => fullness > 0.8)).map(({ node }) => node.name),
        (names) => ({
          summary: alarmed.length
            ? `etcd has reached its quota on ${names}, and refuses writes.`
            : `etcd is close to its quota on ${names}, and an upgrade writes a good deal.`,
          fix: compact,
        }),
      ),
      ...finding(
        "etcd-member-unseen",
        "blocker",
        where(({ peers }) => peers >= basis.members).length ? ["etcd"] : [],
        () => ({
          summary: `etcd has more members than the ${counted(basis.members, "node")} with that role. A server that runs no kubelet would stay on its version.`,
          fix: "Start that server without `disable-agent`, or remove it from etcd.",
        }),
      ),
      ...finding("etcd-version-path", "blocker", unsafe, (hop) => ({
        summary: `${hop} brings etcd 3.6. Unless every member runs ${ETCD_NEEDED} first, members that were removed can come back and break the quorum.`,
        fix: "Have `releases` carry v1.33.10, which upkeel then goes through first. If a server is past that already, finish by hand.",
      })),
      ...finding(
        "etcd-stepping-stone",
        "note",
        hops.filter((hop) => hop === basis.steppingStone),
        (stone) => ({
          summary: `The servers go through ${stone}, since ${hopsOf(basis).find(hasEtcd36)} brings etcd 3.6, which needs ${ETCD_NEEDED} first.`,
          fix: "Once a server has run etcd 3.6, only a restore takes it back.",
        }),
      ),
      ...gaps,
    ];
  },
};
