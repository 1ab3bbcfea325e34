import { setMaxListeners } from "node:events";
import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import pLimit from "p-limit";
import { hasCode, isTransient, messageOf, UpkeelError } from "../runtime/errors.ts";
import type { ApiRequest, ApiResponse, KubeApi } from "./api.ts";
import { parseCredentials } from "./credentials.ts";
import { type Dial, UntrustedServer } from "./https-agent.ts";
import { ApiClient, type NoAnswer } from "./https-client.ts";

export interface ApiEndpoint {
  name: string;
  open(): Promise<{
    kubeconfig: string;
    /** Leads to the endpoint's own API server. Left out: the kubeconfig's server is called directly. */
    dial?: Dial;
    /** Where the kubeconfig lies on this machine. Left out: it may name no file and no plugin. */
    directory?: string;
  }>;
}

const SOCKETS = 4;
const UNAUTHORIZED = 401;
const UNAVAILABLE = [502, 503, 504];

const isLasting = (error: unknown) =>
  error instanceof UntrustedServer || (error instanceof UpkeelError && !isTransient(error));

function noAnswer({ method, path }: ApiRequest, failures: Map<string, NoAnswer>): UpkeelError {
  const errors = [...failures.values()].map(({ error }) => error);
  const transient = errors.length === 0 || !errors.every(isLasting);
  if (!transient && errors[0] instanceof UpkeelError) return errors[0];
  // The API was never asked, so it is SSH that wants mending.
  if (errors[0] instanceof UpkeelError && errors.every((error) => hasCode(error, "ssh-unreachable"))) return errors[0];
  const reasons = [...failures].map(([name, { error }]) => `${name}: ${messageOf(error).trim().replace(/\.$/, "")}`);
  const message = `The Kubernetes API gave no answer to ${method} ${path} (${reasons.join("; ") || "no server is known"}).`;
  let fix = "Check that an API server is running.";
  if (method !== "GET" && [...failures.values()].some(({ sent }) => sent)) fix = "The change may have been made.";
  if (!transient) fix = "Check that the kubeconfig's CA and server name fit the API server's certificate.";
  return new UpkeelError("kube-unreachable", message, { transient, fix });
}

/** A cluster's API through whichever of its endpoints answers. It stays with one until that one fails. */
export function httpsApi(endpoints: () => readonly ApiEndpoint[]): KubeApi & { close(): void } {
  const clients = new Map<string, Promise<ApiClient>>();
  const limit = pLimit(SOCKETS);
  const closer = new AbortController();
  setMaxListeners(0, closer.signal);
  let current: string | undefined;

  async function connect(endpoint: ApiEndpoint): Promise<ApiClient> {
    const { kubeconfig, dial, directory } = await endpoint.open();
    return new ApiClient(await parseCredentials(endpoint.name, kubeconfig, directory), dial, closer.signal);
  }

  /** After a failure the endpoint is opened anew: an upgrade renews its credentials, and its other sockets are suspect. */
  async function attempt(endpoint: ApiEndpoint, request: ApiRequest): Promise<ApiResponse | NoAnswer> {
    if (closer.signal.aborted) throw new UpkeelError("kube-closed", "The connection to the Kubernetes API was closed.");
    const opening = clients.get(endpoint.name) ?? connect(endpoint);
    clients.set(endpoint.name, opening);
    let client: ApiClient | undefined;
    let result: ApiResponse | NoAnswer;
    try {
      client = await opening;
      result = await client.send(request);
    } catch (error) {
      result = { error, sent: false };
    }
    if ("error" in result || result.status === UNAUTHORIZED || UNAVAILABLE.includes(result.status)) {
      if (clients.get(endpoint.name) === opening) clients.delete(endpoint.name);
      client?.retire();
    }
    return result;
  }

  function moveOn(from: ApiEndpoint): void {
    const all = endpoints();
    // Requests that fail together move on once.
    if (current === from.name) current = all[(all.findIndex(({ name }) => name === current) + 1) % all.length]?.name;
  }

  async function send(request: ApiRequest): Promise<ApiResponse> {
    const all = endpoints();
    const start = Math.max(
      0,
      all.findIndex(({ name }) => name === current),
    );
    const queue = [...all.slice(start), ...all.slice(0, start)];
    current = queue[0]?.name;
    const repeatable = request.method === "GET";
    const failures = new Map<string, NoAnswer>();
    let answer: ApiResponse | undefined;
    for (const endpoint of queue) {
      let result = await attempt(endpoint, request);
      if (repeatable && "error" in result && result.stale === "closed") result = await attempt(endpoint, request);
      // A 401 comes before the server acts, so even a write may be made again.
      if ("status" in result && result.status === UNAUTHORIZED) result = await attempt(endpoint, request);
      if ("status" in result && result.status !== UNAUTHORIZED && !UNAVAILABLE.includes(result.status)) return result;
      moveOn(endpoint);
      if ("status" in result) {
        answer = result;
        if (!repeatable && result.status !== UNAUTHORIZED) break;
        continue;
      }
      // A silent socket has already cost a timeout, so the others go first.
      if (result.stale === "silent" && !failures.has(endpoint.name)) queue.push(endpoint);
      failures.set(endpoint.name, result);
      if (!repeatable && result.sent) throw noAnswer(request, failures);
    }
    if (answer) return answer;
    throw noAnswer(request, failures);
  }

  return { request: (request) => limit(send, request), close: () => closer.abort() };
}

/** The API that a kubeconfig on this machine leads to. The file is read again when its credentials are refused. */
export function fileApi(path: string): KubeApi & { close(): void } {
  async function open() {
    const kubeconfig = await readFile(path, "utf8").catch((error) => {
      throw new UpkeelError("kubeconfig", `Could not read the kubeconfig ${path}: ${messageOf(error)}.`, {
        fix: "Check the cluster's `kubeconfig`.",
      });
    });
    return { kubeconfig, directory: dirname(resolve(path)) };
  }
  return httpsApi(() => [{ name: path, open }]);
}
