import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { selects } from "../../../facts/labels.ts";
import { NODE_NAME } from "../../../facts/needs.ts";
import type { NodeFacts } from "../../../facts/node.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { statefulOperators } from "../../../kube/storage.ts";
import { listVolumeReach } from "../../../kube/volumes.ts";
import { type CapiSubject, replacedIn } from "./subject.ts";

/** The keys by which local volumes, local-path, TopoLVM, OpenEBS and their like pin a volume to one node. */
const NAMES_A_NODE = /(^metadata\.name|\/(hostname|node|nodename|nodeid))$/i;

/** The volumes that would go with these nodes' disks, and the operators that may have copies on them. */
export async function dataOn(api: KubeApi, nodes: readonly NodeFacts[]) {
  const [reach, operators] = await Promise.all([listVolumeReach(api), statefulOperators(api)]);
  const local = [...reach].flatMap(([claim, terms]) => {
    const pins = terms.filter((term) => term.some(({ key, operator }) => operator === "In" && NAMES_A_NODE.test(key)));
    const node = nodes.find(({ name, labels }) => pins.some((term) => selects(term, { ...labels, [NODE_NAME]: name })));
    return node ? { name: claim, text: `${claim} (on ${node.name})` } : [];
  });
  return { local, replicating: operators.filter((name) => name !== "CloudNativePG") };
}

export const disks: Check<CapiSubject> = {
  about: "for data on the machines' own disks",
  finds: {
    "local-data-lost": "A PersistentVolume is on a machine that will be deleted. It can be accepted.",
    "storage-not-gated":
      "Rook or Longhorn keeps data in the cluster, and Cluster API does not wait for it between machines. It can be accepted.",
  },
  async run(subject) {
    const { api, facts } = subject;
    const doomed = new Set(replacedIn(subject).flatMap(({ machines }) => machines.map(({ node }) => node)));
    const nodes = facts.nodes.filter(({ name }) => doomed.has(name));
    const { local, replicating } = await dataOn(api, nodes);
    return [
      ...finding("local-data-lost", "judgement", local, (claims) => ({
        summary: `Machines are deleted with their disks, and with them the data of ${claims}.`,
        fix: "Move the data first, or accept its loss.",
      })),
      ...finding("storage-not-gated", "judgement", replicating, (names) => ({
        summary: `${names} keeps data in this cluster. Cluster API deletes one machine after another, and upkeel cannot make it wait for copies to be rebuilt.`,
        fix: "Accept this only if the data outlives its machine, or if the operator's budgets hold each drain until it is copied and no drain timeout is set.",
      })),
    ];
  },
};
