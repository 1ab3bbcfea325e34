const format = (options) => (date) => date.toLocaleString("en-US", options);

export const timeOfDay = format({ timeStyle: "short" });

const FORMATS = new Map([
  ["date_num", (date) => date.toLocaleDateString("sv")],
  ["date", format({ dateStyle: "long" })],
  ["date_short", format({ dateStyle: "medium" })],
  ["date_long", format({ dateStyle: "full" })],
  ["time", timeOfDay],
  ["time_secs", format({ timeStyle: "medium" })],
]);

function nearbyDay(date) {
  const days = Math.round((new Date(date).setHours(0, 0, 0, 0) - new Date().setHours(0, 0, 0, 0)) / 86_400_000);
  return ["yesterday", "today", "tomorrow"][days + 1];
}

/** Fills in a `<!date^…>` template in the reader's zone. Undefined when it cannot, and the fallback text applies. */
export function formatDate(seconds, template = "") {
  const date = new Date(Number(seconds) * 1000);
  if (Number.isNaN(date.getTime())) return undefined;
  const text = template.replace(
    /\{([a-z_]+?)(_pretty)?\}/g,
    (token, name, pretty) => (pretty && nearbyDay(date)) || FORMATS.get(name)?.(date) || token,
  );
  return text.includes("{") ? undefined : text;
}
