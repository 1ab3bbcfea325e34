import { z } from "zod";
import { MINUTE, SECOND } from "../../../runtime/clock.ts";
import { kubeadm } from "../jobs/kubeadm.ts";
import { Exit, type Program, program, type Shell, type Steps } from "../jobs/program.ts";
import { stagingPrograms } from "../jobs/staging.ts";
import { isControlPlane } from "../machine.ts";
import { minor } from "../releases.ts";
import { HUB, type Installation } from "./installation.ts";

const pulling = z.object({ version: z.string(), hub: z.literal(HUB).optional() });

const upgrading = pulling.extend({
  command: z.string(),
  words: z.array(z.string()),
  retriesForSeconds: z.number().default(0),
});

const NO_V1 = `"command failed" err="failed to run Kubelet: validate service connection: CRI v1 image API is not implemented for endpoint \\"unix:///var/run/image-cri-shim.sock\\": rpc error: code = Unimplemented desc = unknown service runtime.v1.ImageService"`;

const NO_FLAG = `"command failed" err="failed to parse kubelet flag: unknown flag: --container-runtime"`;

/** With `hub`, a job first takes the images from the embedded registry. Any that then lacks kubeadm's name hangs. */
function* pullImages(sealos: Installation, { world, machine, say }: Shell, params: z.infer<typeof pulling>): Steps {
  const { version, hub } = params;
  const [{ pulled, named }, { registry }] = [sealos.on(machine), sealos];
  if (hub && !pulled.has(version)) {
    const deadline = world.time.now + 2 * MINUTE;
    while (world.time.now < registry.upAt) {
      if (world.time.now >= deadline) throw new Exit(`The embedded registry does not answer at ${hub}.`);
      yield SECOND;
    }
    if (registry.versions.has(version)) pulled.add(version);
  }
  if (hub && pulled.has(version)) named.add(version);
  if (named.has(version)) return;
  say("[upgrade/prepull] Pulling images required for setting up a Kubernetes cluster");
  yield 5 * MINUTE;
  throw new Exit(
    `failed to pull image "registry.k8s.io/kube-apiserver:${version}": dial tcp 192.0.2.1:443: i/o timeout`,
  );
}

function* runKubeadm(sealos: Installation, shell: Shell, params: Parameters<Program>[1]): Steps {
  const { command, version, words, hub, retriesForSeconds } = upgrading.parse(params);
  const { time } = shell.world;
  const renews = isControlPlane(shell.machine) && command !== "kubelet-config";
  if (minor(version) >= 30 && words.some((word) => word.startsWith("--config"))) {
    throw new Exit("can not mix '--config' with arguments [yes]");
  }
  if (command.startsWith("apply") && sealos.spec.healthJobFails && !words.join().includes("CreateJob")) {
    throw new Exit(
      `[ERROR CreateJob]: Job "upgrade-health-check" in the namespace "kube-system" did not complete in 15s`,
    );
  }
  if (renews) yield* pullImages(sealos, shell, { version, hub });
  for (const deadline = time.now + retriesForSeconds * SECOND; ; yield 3 * SECOND) {
    try {
      yield* kubeadm(shell, params);
      break;
    } catch (error) {
      if (!(error instanceof Exit && error.message.includes("connection refused")) || time.now >= deadline) throw error;
    }
  }
  if (renews && !words.includes("--certificate-renewal=false")) {
    Object.assign(sealos.on(shell.machine), { longLived: false, oldIdentities: minor(version) < 29 });
  }
}

/** kubeadm's own job of this kind, after something that has to come first on a sealos node. */
const after = (kind: string, first: Program): Record<string, Program> => ({
  *[kind](shell, params) {
    yield* first(shell, params);
    yield* stagingPrograms[kind]?.(shell, params) ?? [];
  },
});

/** kubeadm's jobs, with the ways in which they fail on a sealos cluster. */
export const kubeadmJobs = (sealos: Installation): Record<string, Program> => ({
  kubeadm: (shell, params) => runKubeadm(sealos, shell, params),

  ...after("stage-images", (shell, params) => pullImages(sealos, shell, pulling.parse(params))),

  ...after("stage-binaries", function* ({ machine }, params) {
    const { directory, names } = z.object({ directory: z.string(), names: z.array(z.string()) }).parse(params);
    yield SECOND / 2;
    const missing = names.find((name) => !machine.arrived.has(`${directory}/${name}`));
    if (missing) throw new Exit(`sha256sum: ${missing}: No such file or directory`);
  }),

  ...after("swap", function* ({ machine }, params) {
    const { version, shim } = z.object({ version: z.string(), shim: z.literal("v1").optional() }).parse(params);
    const node = sealos.on(machine);
    yield SECOND / 2;
    node.shim = shim ?? node.shim;
    if (node.shim !== "v1" && minor(version) >= 26) machine.kubeletFault = { version, error: NO_V1 };
    if (node.flags.includes("container-runtime") && minor(version) >= 27) {
      machine.kubeletFault = { version, error: NO_FLAG };
    }
  }),

  "drop-flags": program(z.object({ names: z.array(z.string()) }), function* ({ machine }, { names }) {
    const node = sealos.on(machine);
    yield SECOND / 2;
    node.flags = node.flags.filter((flag) => !names.includes(flag));
  }),
});
