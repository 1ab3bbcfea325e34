import { MINUTE, SECOND } from "../runtime/clock.ts";
import { readVariable } from "../runtime/env.ts";
import { claimPage, type Page, removePage } from "../store/pages.ts";
import { type Context, pagingVariable } from "./context.ts";

const ANSWER_WITHIN = 10 * SECOND;
/** The first wait is longer than a call, so that no other replica repeats one that is still being made. */
const RETRY = { firstMs: 15 * SECOND, mostMs: 15 * MINUTE };
/** About a day of them. */
const MOST_ATTEMPTS = 100;

/** Only the error's code, since its message may quote the URL, which is the secret. */
function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return "the call failed";
  return `the call failed with ${"code" in error && typeof error.code === "string" ? error.code : error.name}`;
}

/** Undefined unless the variable holds an http or https URL. */
export function pagingUrl(env: NonNullable<Context["env"]>, variable: string): URL | undefined {
  const url = URL.parse(readVariable(env, variable) ?? "");
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}

/** Returns what went wrong, if anything did. */
async function call(env: Context["env"] = {}, variable: string, { body }: Page): Promise<string | undefined> {
  const url = pagingUrl(env, variable);
  if (!url) return `${variable} is not set to an http or https URL`;
  // Loaded here, since most commands never page.
  const { EnvHttpProxyAgent, request } = await import("undici");
  const setting = (name: string) => env[name] ?? env[name.toUpperCase()] ?? "";
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: setting("http_proxy"),
    httpsProxy: setting("https_proxy"),
    noProxy: setting("no_proxy"),
  });
  try {
    const login = url.username && Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
    const headers = { "content-type": "application/json", ...(login ? { authorization: `Basic ${login}` } : {}) };
    const signal = AbortSignal.timeout(ANSWER_WITHIN);
    const answer = await request(url, { method: "POST", headers, body: JSON.stringify(body), dispatcher, signal });
    await answer.body.dump();
    return answer.statusCode < 300 ? undefined : `it answered with status ${answer.statusCode}`;
  } catch (error) {
    return reasonOf(error);
  } finally {
    await dispatcher.destroy();
  }
}

/** Makes the calls that are due, each at least once. With `onlyRun`, those of other runs are left alone. */
export async function deliverPages(context: Context, stopping: AbortSignal, onlyRun?: number): Promise<void> {
  const { database, clock, env, log } = context;
  while (!stopping.aborted) {
    const page = await claimPage(database, clock.now(), RETRY, onlyRun);
    if (!page) return;
    const { cluster, attempts } = page;
    const variable = pagingVariable(context, cluster);
    const problem = variable && (await call(env, variable, page));
    const givesUp = attempts >= MOST_ATTEMPTS;
    if (problem) {
      const outcome = givesUp ? "gave up calling" : "could not call";
      log[givesUp ? "error" : "warn"]({ cluster, attempts }, `${outcome} the paging webhook: ${problem}`);
    }
    if (!problem || givesUp) await removePage(database, page);
  }
}
