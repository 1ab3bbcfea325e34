import { redactDeep } from "../runtime/redact.ts";

/** JSON.stringify writes NUL and lone surrogates as these escapes, and Postgres refuses both. */
const UNSTORABLE = /\\\\|\\u(?:0000|d[89a-f][0-9a-f]{2})/g;

/** JSON text that holds no secret and that Postgres accepts. All text from outside is stored through here. */
export const safeJson = (value: unknown): string =>
  JSON.stringify(redactDeep(value)).replace(UNSTORABLE, (found) => (found === "\\\\" ? found : "\ufffd"));

export const safeText = (text: string): string => JSON.parse(safeJson(text));
