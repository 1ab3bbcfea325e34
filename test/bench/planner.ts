// `upkeel plan` as a process of its own, on a real API server and lean hosts. It sends its parent what that cost.
import { runCli } from "../../src/cli/program.ts";
import { clustersThrough } from "../../src/inspect/open.ts";
import { fileApi } from "../../src/kube/https-api.ts";
import { systemClock as clock } from "../../src/runtime/clock.ts";
import { leanCluster, TO } from "./lean-cluster.ts";

const [config, kubeconfig, nodes] = process.argv.slice(2);
const api = fileApi(kubeconfig);
const { access } = leanCluster({ id: "prod", workers: nodes - 1, clock });
const openAccess = () => ({ ...access, api: () => api, close: api.close });
const clusterOpener = async () => clustersThrough({ clock, openAccess, whereabouts: {} });
let printed = "";
const stdout = { write: (text) => (printed += text) };

const [start, cpu] = [performance.now(), process.cpuUsage()];
const terminal = { env: {}, clock, stdout, stderr: process.stderr, clusterOpener };
const status = await runCli(["plan", "prod", TO, "--config", config], terminal);
const { user, system } = process.cpuUsage(cpu);
const cost = { ms: performance.now() - start, cpuMs: (user + system) / 1000, peakKb: process.resourceUsage().maxRSS };
process.send({ status, printed, ...cost }, () => process.disconnect());
