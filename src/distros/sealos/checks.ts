import type { Check } from "../../checks/check.ts";
import { finding } from "../../checks/finding.ts";
import { minorOf } from "../../facts/version.ts";
import { handEdits } from "../kubeadm/checks/manifests.ts";
import type { Subject } from "../kubeadm/checks/subject.ts";
import { manifestsBesideKubeadms } from "../kubeadm/node/generate.ts";
import { namesOf, readEach } from "../rollout/subject.ts";
import { canTag, setupOf, versionsIn } from "./basis.ts";
import { heldImages } from "./node/cluster-image.ts";
import { clusterfileOf, readClusterfile } from "./node/clusterfile.ts";
import { type Installation, installation } from "./node/installation.ts";
import { crosses129 } from "./plan.ts";
import { isHeld } from "./releases.ts";

const nodes: Check<Subject> = {
  about: "what sealos put on the nodes",
  finds: {
    "not-set-up-by-sealos": "A node has no sealos rootfs, and so no way to the embedded registry.",
    "mixed-architectures": "A node's architecture is not that of the node whose sealos fetches the cluster image.",
    "kubelet-flag-mangled": "An earlier `sealos run` cut the kubelet's --container-runtime-endpoint down to -endpoint.",
    "openssl-missing":
      "A master has no openssl to check and reissue its client certificates with. A blocker if the run crosses 1.29.",
  },
  async run({ basis, reached }) {
    const { keeper } = setupOf(basis);
    const { answers, gaps } = await readEach(this.about, reached, ({ host }) => host.read(installation));
    const where = (test: (answer: Installation) => unknown) => answers.filter(({ answer }) => test(answer));
    const arch = basis.nodes.find(({ name }) => name === keeper)?.arch;
    const reissues = minorOf(basis.to) >= 29;
    const leaveOut = "Leave it out with `skip: true` under `nodes`, and upgrade it by hand.";
    return [
      ...finding("not-set-up-by-sealos", "blocker", namesOf(where(({ name }) => !name)), (names) => ({
        summary: `sealos did not set up ${names}, which so has no way to the embedded registry.`,
        fix: leaveOut,
      })),
      ...finding(
        "mixed-architectures",
        "blocker",
        namesOf(reached.filter(({ node }) => node.arch !== arch)),
        (names) => ({
          summary: `The cluster image that ${keeper} fetches is for ${arch}, and would not run on ${names}.`,
          fix: leaveOut,
        }),
      ),
      ...finding(
        "kubelet-flag-mangled",
        "blocker",
        where(({ mangled }) => mangled).map(({ node, answer }) => `${node.name} (${answer.mangled})`),
        (names) => ({
          summary: `No kubelet can start with the flag -endpoint, which an earlier \`sealos run\` left on ${names}.`,
          fix: "Change -endpoint= back to --container-runtime-endpoint= there, and run `systemctl daemon-reload`.",
        }),
      ),
      ...finding(
        "openssl-missing",
        crosses129(basis) ? "blocker" : "warning",
        namesOf(where(({ hasOpenssl }) => reissues && !hasOpenssl).filter(({ node }) => node.keepsCertificates)),
        (names) => ({
          summary: `1.29 changes the client certificates, and doing that on ${names} without cutting their lifetime takes openssl.`,
          fix: "Install openssl.",
        }),
      ),
      ...gaps,
    ];
  },
};

const clusterfile: Check<Subject> = {
  about: "the Clusterfile",
  finds: {
    "clusterfile-unreadable": "A master's copy of the Clusterfile has no rootfs mount that upkeel can rewrite.",
    "clusterfile-out-of-step":
      "The Clusterfile names another version than the control plane's, or a failed `sealos run` left it a second rootfs mount. The run mends it.",
    "patch-image": "The cluster has a patch image, whose files `sealos add` copies over the new cluster image's.",
    "sealos-run-elsewhere":
      "sealos on the master does not hold the cluster's image, so another machine probably has the Clusterfile that is used.",
  },
  async run({ basis, staged, reached }) {
    const { name, keeper, image } = setupOf(basis);
    const path = clusterfileOf(name);
    const masters = reached.filter(({ node }) => node.controlPlane);
    const { answers, gaps } = await readEach(this.about, masters, ({ host }) => host.read(readClusterfile(path)));
    const astray = answers.filter(
      ({ answer, machine }) =>
        !staged && typeof answer === "object" && (answer.others || answer.version !== machine.controlPlane),
    );
    const patches = new Set(answers.flatMap(({ answer }) => (typeof answer === "object" ? answer.patches : [])));
    const held = await masters.find(({ node }) => node.name === keeper)?.host.read(heldImages);
    const isElsewhere = held && !image.includes("@") && !isHeld(held, image);
    return [
      ...finding(
        "clusterfile-unreadable",
        "blocker",
        namesOf(answers.filter(({ answer }) => answer === "unreadable")),
        (names) => ({
          summary: `${path} on ${names} has no rootfs mount whose image is in spec.image, or is not block YAML.`,
          fix: `Copy it from ${keeper}, or put back the one that sealos saved.`,
        }),
      ),
      ...finding("clusterfile-out-of-step", "note", namesOf(astray), (names) => ({
        summary: `The Clusterfile on ${names} is out of step with the control plane, as a failed \`sealos run\` or an upgrade by hand leaves it. The run mends that.`,
        fix: "Do not run `sealos add` until it has.",
      })),
      ...finding("patch-image", "judgement", [...patches], (names) => ({
        summary: `\`sealos add\` copies ${names} over the cluster image, so a kubeadm or kubelet in it would go to new nodes in place of ${basis.to}.`,
        fix: "Accept this if it holds no Kubernetes binaries. Otherwise take it out of spec.image and status.mounts in the Clusterfile.",
      })),
      ...finding("sealos-run-elsewhere", "warning", isElsewhere ? [keeper] : [], () => ({
        summary: `sealos on ${keeper} does not hold ${image}, so it is probably run from another machine. upkeel cannot update the Clusterfile there, and \`sealos add\` would join nodes at the old version.`,
        fix: `Run sealos on ${keeper} from now on, or copy ${path} from there after the run.`,
      })),
      ...gaps,
    ];
  },
};

/** kubeadm's own search for hand edits gives up on such a node, whose kubeadm `sealos run` has replaced already. */
export const featureGates: Check<Subject> = {
  about: "the control plane's feature gates",
  finds: {
    "feature-gates-blanked":
      "A failed `sealos run` emptied the --feature-gates in kubeadm-config, which the static pods still have.",
  },
  async run({ facts, basis, reached }) {
    const behind = reached.filter(
      ({ machine }) => machine.controlPlane && minorOf(machine.controlPlane) < minorOf(facts.configured),
    );
    const { answers, gaps } = await readEach(this.about, behind, async ({ host, node }) => {
      const source = {
        configuration: facts.configuration,
        version: basis.applied,
        node: node.name,
        patches: basis.patches,
      };
      const { present, generated } = await host.read(manifestsBesideKubeadms(source));
      const edits = handEdits(present, generated).filter((edit) => edit.endsWith(" --feature-gates"));
      return edits.map((edit) => `${edit} on ${node.name}`);
    });
    return [
      ...finding(
        "feature-gates-blanked",
        "judgement",
        answers.flatMap(({ answer }) => answer),
        (names) => ({
          summary: `\`sealos run\` empties the feature gates in kubeadm-config, so kubeadm would drop these: ${names}.`,
          fix: "Copy the values from /etc/kubernetes/manifests back into extraArgs in the kubeadm-config ConfigMap.",
        }),
      ),
      ...gaps,
    ];
  },
};

/** A cluster image as sealos stores it, its registry's files twice over, and its binaries. */
const KB_PER_IMAGE = 2 * 1024 * 1024;

const supply: Check<Subject> = {
  about: "the embedded registry",
  finds: {
    "registry-elsewhere": "The embedded registry is on no node of the run, so upkeel cannot add the new images to it.",
    "image-name-mismatch":
      "kubeadm asks for images under other names than the embedded registry's. upkeel tags them (a note), but only in containerd (a warning).",
    "cluster-image-too-large": "The node whose sealos fetches the cluster images has too little room for them.",
  },
  run({ basis, hops, staged, reached }) {
    const { keeper, hub, registries } = setupOf(basis);
    const repository = basis.images.imageRepository ?? "registry.k8s.io";
    const renamed = hops.length && repository !== hub ? reached : [];
    const tagged = (can: boolean) => namesOf(renamed.filter(({ node }) => canTag(node.criSocket) === can));
    const neededKb = staged ? 0 : KB_PER_IMAGE * versionsIn(basis).length;
    const full = reached.filter(({ node, machine }) => node.name === keeper && machine.freeKb < neededKb);
    const isServed = basis.nodes.some(({ name }) => registries.includes(name));
    return [
      ...finding("registry-elsewhere", "judgement", isServed ? [] : [hub], () => ({
        summary: `No node of this run holds the data of ${hub}, so upkeel cannot add the images for ${basis.to} to it.`,
        fix: "Load them with `sealos registry sync`, then accept this.",
      })),
      ...finding("image-name-mismatch", "note", tagged(true), () => ({
        summary: `Nodes hold images as ${hub}/…, while kubeadm asks for ${repository}/… and would hang without a way there. upkeel gives them both names first.`,
        fix: "Nothing needs doing.",
      })),
      ...finding("image-name-mismatch", "warning", tagged(false), (names) => ({
        summary: `upkeel can rename images only in containerd, so ${names} will pull from ${repository} itself, and staging fails if it cannot.`,
        fix: `Without a way there, pull the images from ${hub} and tag them as \`kubeadm config images list\` names them.`,
      })),
      ...finding("cluster-image-too-large", "judgement", namesOf(full), () => ({
        summary: `/var/lib on ${keeper} has under ${neededKb / 1024 / 1024} GB free, which the cluster images and their unpacking take.`,
        fix: "Free some space. `sealos images` lists the cluster images that are kept there.",
      })),
    ];
  },
};

/** Those that sealos has besides kubeadm's. */
export const SEALOS_CHECKS: Check<Subject>[] = [nodes, clusterfile, featureGates, supply];
