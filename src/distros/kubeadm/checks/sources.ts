import { type Check, notChecked } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { diagnose } from "../../../diagnosis/diagnose.ts";
import { redact } from "../../../runtime/redact.ts";
import { listed } from "../../../runtime/words.ts";
import { needs } from "../../rollout/basis.ts";
import { namesOf, readEach } from "../../rollout/subject.ts";
import { imageAnswers, repository } from "../node/condition.ts";
import { COMPONENTS } from "../node/generate.ts";
import type { Subject } from "./subject.ts";

/** Where nodes get things from. These only warn: a probe is not a pull, and staging settles it before anything changes. */

export const images: Check<Subject> = {
  about: "the images",
  finds: {
    "image-registry-unreachable": "A node gets no answer from the registry of the target's images.",
    "image-not-found": "The registry lacks an image under the name that kubeadm will ask for.",
    "image-pull-auth": "The registry refuses a node an image.",
  },
  async run({ facts, basis, hops, staged, airGapped, reached }) {
    if (staged || airGapped || !hops.length) return [];
    const repository = facts.images.imageRepository ?? "registry.k8s.io";
    // The tags of etcd, CoreDNS and pause are known only to the target kubeadm, which staging asks.
    const { answers, gaps } = await readEach(this.about, reached, ({ host, node }) => {
      const names = [
        ...(node.controlPlane ? COMPONENTS.slice(1) : []),
        ...(basis.foreignAddons.includes("kube-proxy") ? [] : ["kube-proxy"]),
      ];
      return host.read(
        imageAnswers(
          hops.flatMap((hop) => names.map((name) => `${repository}/${name}:${hop}`)),
          node.criSocket,
        ),
      );
    });
    const failing = answers
      .filter(({ answer }) => answer.errors.length)
      .map((one) => ({ ...one, cause: diagnose(one.answer.errors.join("\n")).causes[0] }));
    const unasked = answers.filter(({ answer }) => answer.unasked);
    return [
      ...Object.keys(this.finds).flatMap((id, index) => {
        const nodes = failing.filter(({ cause }) =>
          cause && cause.kind in this.finds ? cause.kind === id : index === 0,
        );
        return finding(id, "warning", namesOf(nodes), (names) => ({
          summary: `${names} could not get the images for ${basis.to}, so staging would fail: ${redact(nodes[0]?.answer.errors[0] ?? "").slice(0, 300)}`,
          fix: nodes[0]?.cause?.fix ?? "Mend the node's way to the registry, or its mirror in /etc/containerd/certs.d.",
        }));
      }),
      ...(unasked.length
        ? [
            {
              ...notChecked(`the images on ${listed(namesOf(unasked))}`, `${unasked[0]?.answer.unasked}.`),
              fix: "Staging pulls them, and so does `upkeel plan --dry-start`.",
            },
          ]
        : []),
      ...gaps,
    ];
  },
};

const RETIRED = /(apt|yum)\.kubernetes\.io|packages\.cloud\.google\.com/;

export const repositories: Check<Subject> = {
  about: "package repositories",
  finds: {
    "apt-repo-gone": "A packaged node has only Google's retired Kubernetes repository.",
    "package-version-not-found": "The repository of the target's minor does not answer, or lacks the version.",
  },
  async run({ basis, staged, reached }) {
    const packaged = staged ? [] : reached.filter(({ node }) => node.install !== "binary" && needs(node, basis.to));
    const { answers, gaps } = await readEach(this.about, packaged, ({ host, node }) =>
      host.read(repository(node.install === "apt" ? "apt" : "dnf", basis.to)),
    );
    const retired = answers.filter(({ answer: { urls } }) => urls.length && urls.every((url) => RETIRED.test(url)));
    const lacking = answers.filter(({ answer }) => answer.error);
    return [
      ...finding("apt-repo-gone", "judgement", namesOf(retired), (names) => ({
        summary: `${names}: Kubernetes' packages came from Google's repository, which is gone.`,
        fix: "Point the node at https://pkgs.k8s.io/core:/stable:/v1.N/ for the minor that it runs.",
      })),
      ...finding("package-version-not-found", "warning", namesOf(lacking), (names) => ({
        summary: `${names} could not find ${basis.to} in its minor's repository, so staging would fail: ${redact(lacking[0]?.answer.error ?? "")}`,
        fix: "Have the mirror carry that minor, or ask for a version that it has.",
      })),
      ...gaps,
    ];
  },
};
