import type { IncomingMessage } from "node:http";

const BODY_BYTES = 100_000;

export const SECURITY_HEADERS = new Map([
  ["content-security-policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"],
  ["cross-origin-resource-policy", "same-origin"],
  ["x-content-type-options", "nosniff"],
  ["referrer-policy", "same-origin"],
  ["cache-control", "no-store"],
]);

/**
 * Why a request is refused, if it is. The page may stand in front of a real cluster, and any site open in the same
 * browser can send requests to loopback: under its own name (DNS rebinding), or as a form post with no preflight.
 */
export function objectionTo({ method, headers }: IncomingMessage): { status: number; error: string } | undefined {
  // Any port passes, since an SSH tunnel may bring the page to another one.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(headers.host ?? "")) {
    return { status: 403, error: "Open this page at 127.0.0.1 or localhost." };
  }
  if (headers.origin !== undefined && headers.origin !== `http://${headers.host}`) {
    return { status: 403, error: "Requests from other sites are refused." };
  }
  if (method === "GET") return undefined;
  if (method !== "POST") return { status: 405, error: "Only GET and POST are served." };
  if (headers["content-type"]?.split(";")[0] !== "application/json") {
    return { status: 415, error: "Send JSON, as application/json." };
  }
  if (!headers["content-length"]) return { status: 411, error: "Send a Content-Length." };
  if (Number(headers["content-length"]) > BODY_BYTES) {
    return { status: 413, error: `That is too long. The limit is ${BODY_BYTES} bytes.` };
  }
  return undefined;
}
