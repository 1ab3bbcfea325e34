import type { Check } from "../../checks/check.ts";
import { finding } from "../../checks/finding.ts";
import type { NodeFacts } from "../../facts/node.ts";
import { minorOf } from "../../facts/version.ts";
import { withinSkew } from "../../planning/hops.ts";
import { listed } from "../../runtime/words.ts";
import { namesOf, type RolloutSubject } from "./subject.ts";

export const access: Check<RolloutSubject> = {
  about: "access to the nodes",
  finds: {
    "node-unreachable": "SSH or sudo fails on a node that is Ready, or on a control-plane node.",
    "control-plane-skipped": "A control-plane node is marked `skip`.",
    "wrong-machine": "A node's address leads to a machine with another machine id.",
    "program-missing": "A node lacks a program that upkeel's jobs use, such as curl.",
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
    ];
  },
};

const whyLeftOut = ({ name, os, ready }: NodeFacts): string =>
  `${name} (${os !== "linux" ? os : ready ? "skipped" : "not Ready"})`;

export const readiness: Check<RolloutSubject> = {
  about: "readiness and skew",
  finds: {
    "control-plane-not-ready": "A control-plane node is not Ready.",
    "worker-not-ready": "A worker went down after the approval, and skew does not let the run leave it out.",
    "node-left-out": "A worker is down, skipped or not Linux, and stays on its version.",
    "version-skew-refused": "A worker that is left out would trail the control plane by more than skew allows.",
    "node-under-pressure": "A node reports memory, disk or PID pressure.",
  },
  run({ facts, basis, hops }) {
    const planned = new Set(basis.nodes.map(({ name }) => name));
    const others = facts.nodes.filter(({ name, version }) => !planned.has(name) && minorOf(version) > 0);
    const stranded = others.filter(({ version }) => hops.some((hop) => !withinSkew(version, hop)));
    const down = facts.nodes.filter(({ controlPlane, ready }) => controlPlane && !ready);
    const needed = facts.nodes.filter(({ name, controlPlane, ready }) => planned.has(name) && !controlPlane && !ready);
    const pressed = facts.nodes.filter(({ ready, troubles }) => ready && troubles.length);
    return [
      ...finding(
        "control-plane-not-ready",
        "blocker",
        down.map(({ name }) => name),
        (names) => ({
          summary: `${names} is not Ready, and a control plane is upgraded only when it is whole.`,
          fix: "Mend the node, or remove it from the cluster and from etcd.",
        }),
      ),
      ...finding(
        "worker-not-ready",
        "blocker",
        needed.map(({ name }) => name),
        (names) => ({
          summary: `${names} is not Ready, and would fall too far behind ${basis.to} if it were left out.`,
          fix: "Bring the node back, or delete it.",
        }),
      ),
      ...finding(
        "version-skew-refused",
        "blocker",
        stranded.map((node) => `${whyLeftOut(node)} on ${node.version}`),
        (names) => ({
          summary: `${names} cannot be upgraded by this run, and would fall too far behind ${basis.to}.`,
          fix: "Bring the node back, upgrade it by hand or delete it; or ask for an earlier version.",
        }),
      ),
      ...finding(
        "node-left-out",
        "warning",
        others.filter(({ name }) => basis.leftOut.includes(name)).map(whyLeftOut),
        (names) => ({
          summary: `Left on the old version: ${names}.`,
          fix: "Once a Linux node is back, the same upgrade again finishes it.",
        }),
      ),
      ...finding(
        "node-under-pressure",
        "warning",
        pressed.map(({ name, troubles }) => `${name}: ${troubles[0]}`),
        (names) => ({
          summary: `These take no new pods, and may lose staged images: ${names}.`,
          fix: "Relieve the pressure first.",
        }),
      ),
    ];
  },
};
