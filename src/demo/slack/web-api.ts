import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import type { Uploads } from "./methods/files.ts";
import type { Methods } from "./methods/method.ts";
import { createRateLimiter, RateLimited } from "./rate-limits.ts";
import { parseOrRefuse, Refusal } from "./refusal.ts";
import { type Prompt, showResponse } from "./responses.ts";
import { admits } from "./scopes.ts";
import type { Tickets } from "./tickets.ts";
import { json } from "./wire.ts";
import type { Workspace } from "./workspace.ts";

/** How one call goes wrong. With `lost-reply` the call takes effect, and then its connection drops. */
export type CallFault = { status: 429 | 500; retryAfter: number } | "lost-reply";

interface Parts {
  workspace: Workspace;
  methods: Methods;
  uploads: Uploads;
  prompts: Tickets<Prompt>;
  botToken: string;
  appToken: string;
  scopes: readonly string[];
  /** Told of each call to a method, before it is judged. */
  intercept(method: string): CallFault | undefined;
}

interface Reply {
  status: number;
  body: object;
  retryAfter?: number;
}

const jsonBody = json.pipe(z.record(z.string(), z.unknown()));

async function argumentsOf(request: IncomingMessage): Promise<Record<string, unknown>> {
  const body = await buffer(request);
  const type = request.headers["content-type"] ?? "";
  if (type.startsWith("application/json")) return parseOrRefuse(jsonBody, String(body), "invalid_json");
  if (!type.startsWith("multipart/")) return Object.fromEntries(new URLSearchParams(String(body)));
  return Object.fromEntries(await new Response(body, { headers: { "content-type": type } }).formData());
}

/** Answers `/api/<method>`, `/respond/<ticket>` and `/upload/<file>`. */
export function webApi({ workspace, methods, uploads, prompts, botToken, appToken, scopes, intercept }: Parts) {
  const countCall = createRateLimiter(workspace.clock);

  function call(name: string, args: Record<string, unknown>, authorization?: string): object {
    const method = Object.hasOwn(methods, name) ? methods[name] : undefined;
    if (!method) throw new Refusal("unknown_method");
    const token = authorization?.replace(/^Bearer ?/, "") || args.token;
    if (!token) throw new Refusal("not_authed");
    if (token !== botToken && token !== appToken) throw new Refusal("invalid_auth");
    if (token !== (name.startsWith("apps.") ? appToken : botToken)) throw new Refusal("not_allowed_token_type");
    if (!admits(scopes, name)) throw new Refusal("missing_scope");
    countCall(method.rate.perChannel ? `${name} ${args.channel}` : name, method.rate);
    return method.call(args);
  }

  async function route(area: string, name: string, request: IncomingMessage): Promise<object> {
    const args = await argumentsOf(request);
    if (area === "api") return call(name, args, request.headers.authorization);
    if (area === "respond") showResponse(workspace, prompts.redeem(name), args);
    else if (area === "upload" && args.body instanceof Blob) uploads.receive(name, await args.body.text());
    else throw new Refusal("not_found");
    return {};
  }

  async function answer(area: string, name: string, request: IncomingMessage): Promise<Reply> {
    try {
      return { status: 200, body: { ok: true, ...(await route(area, name, request)) } };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      workspace.record(area === "api" ? name : area, error);
      const messages = error.detail ? [error.detail] : [];
      const body = { ok: false, error: error.code, response_metadata: { messages } };
      if (error instanceof RateLimited) return { status: 429, body, retryAfter: error.retryAfter };
      return { status: area === "api" ? 200 : 404, body };
    }
  }

  return async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const [, area = "", name = ""] = (request.url ?? "").split(/[/?]/);
    if (!["api", "respond", "upload"].includes(area)) {
      response.writeHead(404, { "content-type": "text/plain" }).end("This stand-in for Slack has no such page.");
      return;
    }
    const fault = area === "api" ? intercept(name) : undefined;
    const reply = typeof fault === "object" ? { ...fault, body: { ok: false } } : await answer(area, name, request);
    if (fault === "lost-reply") {
      response.destroy();
      return;
    }
    if (reply.status === 429) response.setHeader("retry-after", String(reply.retryAfter));
    if (area === "api") response.setHeader("x-oauth-scopes", scopes.join(","));
    response.writeHead(reply.status, { "content-type": "application/json" }).end(JSON.stringify(reply.body));
  };
}
