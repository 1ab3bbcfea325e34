import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { listed } from "../../../runtime/words.ts";
import { namesOf, type Subject } from "./subject.ts";

export const access: Check<Subject> = {
  about: "access to the nodes",
  finds: {
    "node-unreachable": "SSH or sudo fails on a node that is Ready, or on a control-plane node.",
    "control-plane-skipped": "A control-plane node is marked `skip`.",
    "wrong-machine": "A node's address leads to a machine with another machine id.",
    "program-missing": "A node lacks a program that upkeel's jobs use, such as curl.",
    "patches-missing": "A control-plane node lacks the `patches` directory.",
    "version-owned-elsewhere": "sealos set the nodes up, and keeps its own record of their version.",
  },
  run({ facts, basis, reached }) {
    const failed = [...facts.visits].flatMap(([name, visit]) =>
      "error" in visit ? [{ name, error: visit.error }] : [],
    );
    const planned = new Set(basis.nodes.map(({ name }) => name));
    const unreachable = failed.filter(({ name }) => planned.has(name));
    const skipped = facts.nodes.filter(({ name, controlPlane }) => controlPlane && !facts.visits.has(name));
    const ids = new Map(facts.nodes.map(({ name, machineId }) => [name, machineId]));
    const strangers = reached.filter(
      ({ node, machine }) => !["", machine.machineId].includes(ids.get(node.name) ?? ""),
    );
    const lacking = reached.filter(({ machine }) => machine.lacks.length);
    const unpatched = reached.filter(({ node, machine }) => basis.patches && node.controlPlane && !machine.hasPatches);
    return [
      ...finding(
        "node-unreachable",
        "blocker",
        unreachable.map(({ name }) => name),
        (names) => ({
          summary: `upkeel cannot work on ${names}. ${unreachable[0]?.error}`,
          fix: "Mend SSH, or give the node's `address`, `port` or `user` under `nodes`. A worker can be left out with `skip: true`.",
        }),
      ),
      ...finding(
        "control-plane-skipped",
        "blocker",
        skipped.map(({ name }) => name),
        (names) => ({
          summary: `${names} is marked \`skip\`, but a control plane is upgraded whole.`,
          fix: "Take `skip` off that node.",
        }),
      ),
      ...finding("wrong-machine", "blocker", namesOf(strangers), (names) => ({
        summary: `The address of ${names} leads to another machine: its /etc/machine-id is not the one that the node reports.`,
        fix: "Give the right `address` under `nodes`.",
      })),
      ...finding("program-missing", "blocker", namesOf(lacking), (names) => ({
        summary: `${names}: upkeel needs ${listed([...new Set(lacking.flatMap(({ machine }) => machine.lacks))])}.`,
        fix: "Install what is missing.",
      })),
      ...finding("patches-missing", "blocker", namesOf(unpatched), (names) => ({
        summary: `${basis.patches} is not on ${names}, so kubeadm would write its manifests unpatched.`,
        fix: "Copy the directory there, or correct `patches`.",
      })),
      ...finding(
        "version-owned-elsewhere",
        "blocker",
        namesOf(reached.filter(({ machine }) => machine.setUpBy)),
        (names) => ({
          summary: `${names}: set up by sealos, which keeps its own record of the version and would not know of this upgrade.`,
          fix: "Upgrade the cluster with sealos.",
        }),
      ),
    ];
  },
};
