import type { IncomingMessage } from "node:http";
import { type RequestOptions, request as startRequest } from "node:https";
import { urlToHttpOptions } from "node:url";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { formatDuration } from "../runtime/clock.ts";
import type { ApiRequest, ApiResponse } from "./api.ts";
import type { Credentials } from "./credentials.ts";
import { ApiAgent, type Dial, TIMEOUT } from "./https-agent.ts";

export interface NoAnswer {
  error: unknown;
  /** The server may have acted on the request. */
  sent: boolean;
  /** A kept socket failed, which says nothing about the server yet. */
  stale?: "closed" | "silent";
}

async function decode({ headers }: IncomingMessage, bytes: Buffer): Promise<unknown> {
  const text = (headers["content-encoding"] === "gzip" ? await promisify(gunzip)(bytes) : bytes).toString();
  if (!headers["content-type"]?.includes("json") || !text) return text;
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message quotes the body, which may be a Secret.
    throw new Error("the answer is not the JSON that it claims to be");
  }
}

/** One API server with one set of credentials. It makes each request once. */
export class ApiClient {
  private readonly agent: ApiAgent;

  constructor(
    private readonly credentials: Credentials,
    private readonly dial: Dial | undefined,
    private readonly closed: AbortSignal,
  ) {
    this.agent = new ApiAgent(dial, closed);
  }

  retire(): void {
    this.agent.retire();
  }

  async send(request: ApiRequest): Promise<ApiResponse | NoAnswer> {
    const outgoing = startRequest(await this.optionsFor(request));
    let sent = false;
    let deadline: NodeJS.Timeout | undefined;
    const silence = new Error(`no answer for ${formatDuration(TIMEOUT)}`);
    try {
      const { response, bytes } = await new Promise<{ response: IncomingMessage; bytes: Buffer }>((resolve, reject) => {
        deadline = setTimeout(reject, TIMEOUT, silence);
        outgoing.on("error", reject).once("socket", () => {
          sent = true;
        });
        outgoing.once("response", (response) => {
          const chunks: Buffer[] = [];
          deadline?.refresh();
          response.on("data", (chunk) => chunks.push(chunk) && deadline?.refresh());
          response.on("error", reject).on("end", () => resolve({ response, bytes: Buffer.concat(chunks) }));
        });
        outgoing.end(request.body === undefined ? undefined : JSON.stringify(request.body));
      });
      return { status: Number(response.statusCode), body: await decode(response, bytes) };
    } catch (error) {
      outgoing.destroy();
      return { error, sent, stale: outgoing.reusedSocket ? (error === silence ? "silent" : "closed") : undefined };
    } finally {
      clearTimeout(deadline);
    }
  }

  private async optionsFor({ metadataOnly, method, path, query, body }: ApiRequest): Promise<RequestOptions> {
    const { server, proxied } = this.credentials;
    const options = await this.credentials.options();
    const { hostname, port = 443 } = urlToHttpOptions(server);
    const search = new URLSearchParams(query).toString();
    return {
      ...options,
      // Every API server's certificate has this name, whichever address the stream leads to.
      ...(this.dial && { servername: "kubernetes", rejectUnauthorized: true }),
      agent: proxied && !this.dial ? options.agent : this.agent,
      signal: this.closed,
      hostname,
      port,
      method,
      path: `${server.pathname.replace(/\/$/, "")}${path}${search && `${path.includes("?") ? "&" : "?"}${search}`}`,
      headers: {
        ...options.headers,
        accept: metadataOnly ? "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1" : "application/json, */*",
        "accept-encoding": "gzip",
        "user-agent": "upkeel",
        ...(body !== undefined && {
          "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
          // Node frames a DELETE's body only when told its length.
          "content-length": Buffer.byteLength(JSON.stringify(body)),
        }),
      },
    };
  }
}
