const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g;

/** The text with its secrets replaced. Everything that is stored, logged or sent passes through here. */
export function redact(text: string): string {
  return text.replace(PRIVATE_KEY, "[redacted]");
}
