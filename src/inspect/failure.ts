import { diagnose } from "../diagnosis/diagnose.ts";
import type { Ending } from "../engine/execute.ts";
import type { NodeFacts } from "../facts/node.ts";
import { ownerKey, type Pod, podName } from "../facts/pod.ts";
import type { Host } from "../hosts/host.ts";
import type { KubeletService, NodeProbes } from "../hosts/kubelet.ts";
import type { KubeApi } from "../kube/api.ts";
import { crashLog } from "../kube/logs.ts";
import { listNodes } from "../kube/nodes.ts";
import { listPods } from "../kube/pods.ts";
import { serverVersion, warningsSince } from "../kube/system.ts";
import { type Clock, SECOND } from "../runtime/clock.ts";
import { hasCode, messageOf, UpkeelError } from "../runtime/errors.ts";
import { redact } from "../runtime/redact.ts";
import { counted, listed } from "../runtime/words.ts";
import { describePod } from "../steps/workloads.ts";
import type { Failure } from "./cluster.ts";

const MOST_LOG = 256_000;

/** Logs are read from this long before the step, since a gate fails for what the step before it did. */
const LEAD = 15 * SECOND;

/** These fail for reasons that the API or their own output tells, and a node's journals would only add noise. */
const OF_THE_API = ["drain", "uncordon", "gate-workloads", "gate-storage", "dry-start", "hook", "gate-hook"];

/** A Node's status lags behind a kubelet that has died, so what the node itself says comes first. */
function describeState(
  version: string,
  reported: readonly NodeFacts[],
  target: string,
  kubelet?: KubeletService,
): string {
  const isDead = !!kubelet && !kubelet.running;
  const nodes = reported.filter(({ name }) => !isDead || name !== target);
  const names = (test: (node: NodeFacts) => boolean): string[] => nodes.filter(test).map(({ name }) => name);
  const versions = [...new Set(nodes.map((node) => node.version))].map(
    (one) => `${counted(names((node) => node.version === one).length, "node")} on ${one}`,
  );
  const [down, cordoned] = [
    names(({ ready }) => !ready),
    reported.filter((node) => node.cordoned).map(({ name }) => name),
  ];
  return [
    ...(isDead ? [`${target} has the ${kubelet.installed ?? "new"} kubelet, which is not running.`] : []),
    `The API server is on ${version}${versions.length ? `, with ${versions.join(" and ")}` : ""}.`,
    ...(down.length ? [`Not Ready: ${listed(down)}.`] : []),
    cordoned.length ? `Cordoned: ${listed(cordoned)}.` : "No node is cordoned.",
  ].join(" ");
}

const MOST_PODS = 3;

/** A pod in trouble that the failure names, or whose workload it names. */
const isBlamed = (pod: Pod, message: string): boolean =>
  !pod.finished &&
  (!pod.ready || pod.restarts > 0) &&
  [`${ownerKey(pod)} `, `${podName(pod)} (`].some((name) => message.includes(name));

/** Collects what the node and the API have to say about a failed step, and names the cause. It never throws. */
export async function explainFailure(
  { step, error, startedAt }: Extract<Ending, { result: "failed" }>,
  api: KubeApi,
  host: Host | undefined,
  probes: () => NodeProbes,
  clock: Clock,
): Promise<Failure> {
  const since = startedAt - LEAD;
  const { fix, output } = error instanceof UpkeelError ? error.details : {};
  const nothing = (): undefined => undefined;
  const isOfTheNode = host && !OF_THE_API.includes(step.kind) && !step.kind.startsWith("stage-");
  const [journals, kubelet, version, nodes, pods, warnings] = await Promise.all([
    isOfTheNode ? host.read(probes().logs(Math.ceil((clock.now() - since) / SECOND))).catch(nothing) : undefined,
    isOfTheNode ? host.read(probes().kubelet).catch(nothing) : undefined,
    serverVersion(api).catch(nothing),
    listNodes(api).catch(nothing),
    listPods(api).catch(nothing),
    warningsSince(api, since).catch(nothing),
  ]);
  const unwell = new Set(pods?.filter(({ ready, finished }) => !ready && !finished).map(({ name }) => name));
  const events = warnings?.filter(({ about }) => about === step.target || unwell.has(about)).map(({ text }) => text);
  const named = pods?.filter((pod) => isBlamed(pod, messageOf(error))).slice(0, MOST_PODS) ?? [];
  const lastWords = await Promise.all(
    named.map((pod) => (pod.restarts ? crashLog(api, pod).catch(nothing) : undefined)),
  );
  const troubles = named.map((pod) => `${describePod(pod)} on ${pod.node ?? "no node"}`);
  const sections = [
    ...named.map((pod, index) => [`crashed container of ${podName(pod)}`, lastWords[index]]),
    ["pods", troubles.join("\n")],
    [`node ${step.target}`, nodes?.find(({ name }) => name === step.target)?.troubles.join("\n")],
    ["events", events?.slice(-50).join("\n")],
    [`logs of ${step.target}`, journals],
    [`output of "${step.title}"`, output],
    ["upkeel", messageOf(error)],
  ];
  const log = sections.flatMap(([title, text]) => (text ? `--- ${title}\n${text}\n` : [])).join("\n");
  // upkeel's own refusals say all that there is to say.
  const speaksForItself = fix !== undefined && !hasCode(error, "job-lost") && !output;
  const { causes, likeliest } = speaksForItself ? { causes: [], likeliest: [] } : diagnose(log);
  const [cause] = causes;
  const telling = likeliest.filter((line) => !line.startsWith("--- ") && !messageOf(error).startsWith(line));
  return {
    stepId: step.id,
    target: step.target,
    title: step.title,
    message: redact(messageOf(error)),
    cause: cause && { kind: cause.kind, summary: cause.summary },
    evidence:
      cause?.evidence ?? [...new Set([...troubles.map((line) => redact(line).slice(0, 300)), ...telling])].slice(0, 10),
    fix: cause?.fix ?? (fix && redact(fix)),
    retry: cause?.retry ?? (fix ? "after-fix" : "may-help"),
    state:
      version && nodes
        ? describeState(version, nodes, step.target, kubelet)
        : "The API does not answer, so how the cluster stands is unknown.",
    log: redact(log).slice(-MOST_LOG),
  };
}
