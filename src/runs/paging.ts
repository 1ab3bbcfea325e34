import { MINUTE, SECOND } from "../runtime/clock.ts";
import { claimPage, type Page, removePage } from "../store/pages.ts";
import type { Context } from "./context.ts";

const ANSWER_WITHIN = 10 * SECOND;
/** The first wait is longer than a call, so that no other replica repeats one that is still being made. */
const RETRY = { firstMs: 15 * SECOND, mostMs: 15 * MINUTE };
/** About a day of them. */
const MOST_ATTEMPTS = 100;

/** Only the error's code, since its message may quote the URL, which is the secret. */
function reasonOf(error: unknown): string {
  const cause = error instanceof Error ? (error.cause ?? error) : undefined;
  if (!(cause instanceof Error)) return "the call failed";
  return `the call failed with ${"code" in cause && typeof cause.code === "string" ? cause.code : cause.name}`;
}

/** Returns what went wrong, if anything did. */
async function call(variable: string, value: string, { body }: Page): Promise<string | undefined> {
  const url = URL.parse(value);
  if (!url || !/^https?:$/.test(url.protocol)) return `${variable} is not set to an http or https URL`;
  const headers = new Headers({ "content-type": "application/json" });
  try {
    // fetch refuses a URL that holds a login.
    if (url.username || url.password) {
      const login = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
      headers.set("authorization", `Basic ${login}`);
      Object.assign(url, { username: "", password: "" });
    }
    const signal = AbortSignal.timeout(ANSWER_WITHIN);
    const answer = await fetch(url, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
      redirect: "manual",
      signal,
    });
    await answer.body?.cancel();
    return answer.ok ? undefined : `it answered with status ${answer.status}`;
  } catch (error) {
    return reasonOf(error);
  }
}

/** Makes the calls that are due, each at least once. With `onlyRun`, those of other runs are left alone. */
export async function deliverPages(context: Context, stopping: AbortSignal, onlyRun?: number): Promise<void> {
  const { database, clock, env, log } = context;
  while (!stopping.aborted) {
    const page = await claimPage(database, clock.now(), RETRY, onlyRun);
    if (!page) return;
    const { cluster, attempts } = page;
    const variable = context.config.clusters[cluster]?.paging?.urlEnv;
    const problem = variable && (await call(variable, env?.[variable]?.trim() ?? "", page));
    const givesUp = attempts >= MOST_ATTEMPTS;
    if (problem) {
      const outcome = givesUp ? "gave up calling" : "could not call";
      log[givesUp ? "error" : "warn"]({ cluster, attempts }, `${outcome} the paging webhook: ${problem}`);
    }
    if (!problem || givesUp) await removePage(database, page);
  }
}
