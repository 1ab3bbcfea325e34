import { isDeepStrictEqual } from "node:util";
import { parseAllDocuments } from "yaml";
import { z } from "zod";
import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { isOlder, minorOf } from "../../../facts/version.ts";
import { readEach } from "../../rollout/subject.ts";
import { manifestsBesideKubeadms } from "../node/generate.ts";
import type { Subject } from "./subject.ts";

const staticPod = z.object({
  metadata: z.object({ name: z.string() }),
  spec: z.object({
    containers: z.array(
      z.object({
        name: z.string(),
        command: z.array(z.string()).default([]),
        args: z.array(z.string()).default([]),
        env: z.array(z.looseObject({ name: z.string() })).default([]),
        volumeMounts: z.array(z.object({ name: z.string(), mountPath: z.string() })).default([]),
        resources: z.unknown().optional(),
        livenessProbe: z.unknown().optional(),
        readinessProbe: z.unknown().optional(),
        startupProbe: z.unknown().optional(),
        securityContext: z.unknown().optional(),
      }),
    ),
  }),
});

/** What kubeadm writes differently from one node or one day to the next: a joining member's view, and the host's CA folders. */
const NOT_EDITS = /^--initial-cluster|^mount .*(ca-certificates|\/etc\/pki|\/etc\/ssl\/certs|kubelet-plugins)/;

/** A manifest's settings by name, such as `kube-apiserver --audit-log-path`. */
function settingsIn(manifests: string): Map<string, unknown> {
  const pods = parseAllDocuments(manifests).flatMap((document) =>
    document.toJS() ? staticPod.parse(document.toJS()) : [],
  );
  const settings = pods.flatMap(
    ({
      metadata,
      spec: {
        containers: [main, ...more],
      },
    }) => {
      const own: [string, unknown][] = [
        ...[...(main?.command.slice(1) ?? []), ...(main?.args ?? [])].map((word): [string, unknown] => [
          word.startsWith("--") ? word.replace(/=.*/s, "") : "an argument",
          word,
        ]),
        ...(main?.env ?? []).map((variable): [string, unknown] => [`$${variable.name}`, variable]),
        ...(main?.volumeMounts ?? []).map(({ mountPath }): [string, unknown] => [`mount ${mountPath}`, true]),
        ...more.map(({ name }): [string, unknown] => [`container ${name}`, true]),
        ...(["resources", "livenessProbe", "readinessProbe", "startupProbe", "securityContext"] as const).map(
          (name): [string, unknown] => [name, main?.[name]],
        ),
      ];
      return own
        .filter(([name]) => !NOT_EDITS.test(name))
        .map(([name, value]): [string, unknown] => [`${metadata.name} ${name}`, value]);
    },
  );
  return new Map(settings);
}

/** The names of what the present manifests have and kubeadm's own would not. Values may be secret, and are left out. */
export function handEdits(present: string, generated: string): string[] {
  const kubeadms = settingsIn(generated);
  return [...settingsIn(present)].flatMap(([name, value]) =>
    isDeepStrictEqual(value, kubeadms.get(name)) ? [] : name,
  );
}

export const manifests: Check<Subject> = {
  about: "the static pod manifests for hand edits",
  finds: {
    "manifest-edits-discarded":
      "A static pod manifest has a flag, variable, mount, probe, resource or container that kubeadm would not write again.",
  },
  async run({ facts, basis, hops, reached }) {
    const last = hops.at(-1);
    const rewritten = reached.filter(
      ({ machine }) => last && machine.controlPlane && isOlder(machine.controlPlane, last),
    );
    const { answers, gaps } = await readEach(this.about, rewritten, async ({ host, node, machine }) => {
      const version = machine.controlPlane ?? facts.configured;
      const source = { configuration: facts.configuration, version, node: node.name, patches: basis.patches };
      const { kubeadm, present, generated } = await host.read(manifestsBesideKubeadms(source));
      if (!kubeadm || minorOf(kubeadm) !== minorOf(version))
        throw new Error(`its kubeadm is ${kubeadm}, and its manifests are ${version}.`);
      return handEdits(present, generated).map((edit) => `${edit} on ${node.name}`);
    });
    return [
      ...finding(
        "manifest-edits-discarded",
        "judgement",
        answers.flatMap(({ answer }) => answer),
        (names) => ({
          summary: `kubeadm writes the static pods anew, and would discard or change these: ${names}.`,
          fix: "Put them in the kubeadm-config ConfigMap (extraArgs, extraVolumes, extraEnvs), or in a directory named by `patches`.",
        }),
      ),
      ...gaps,
    ];
  },
};
