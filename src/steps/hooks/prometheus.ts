import { z } from "zod";
import { messageOf, UpkeelError } from "../../runtime/errors.ts";
import { NotYet } from "../../runtime/wait.ts";

const answer = z.union([
  z.object({ status: z.literal("success"), data: z.object({ resultType: z.string(), result: z.array(z.unknown()) }) }),
  z.object({ status: z.literal("error"), errorType: z.string(), error: z.string() }),
]);

/** As an alerting rule fires: the query holds while it returns a series. So no data never passes. */
export async function askPrometheus(url: string, query: string, token?: string): Promise<NotYet | undefined> {
  let body: unknown;
  try {
    const response = await fetch(`${url}/api/v1/query`, {
      method: "POST",
      body: new URLSearchParams({ query }),
      headers: token ? { authorization: `Bearer ${token}` } : {},
      signal: AbortSignal.timeout(30_000),
    });
    body = await response.json().catch(() => Promise.reject(new Error(`HTTP ${response.status}`)));
  } catch (error) {
    return new NotYet(
      `${url} gave no answer: ${messageOf(error instanceof Error && error.cause ? error.cause : error)}`,
    );
  }
  const said = answer.safeParse(body).data;
  if (!said) return new NotYet(`${url} does not answer as Prometheus does`);
  const refuse = (why: string): never => {
    throw new UpkeelError("hook-failed", `Prometheus cannot gate on this query: ${why}`, {
      fix: "Mend the query in upkeel.yaml.",
    });
  };
  if (said.status === "error") return said.errorType === "bad_data" ? refuse(said.error) : new NotYet(said.error);
  if (said.data.resultType !== "vector") return refuse(`it gives a ${said.data.resultType}, and not series.`);
  return said.data.result.length ? undefined : new NotYet("the query returns nothing");
}
