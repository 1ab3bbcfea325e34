const MASK = "[redacted]";

// Every repetition in this file is bounded or cannot fail once started, which keeps the cost linear.
const PASSWORD = "pass(?:word|wd|phrase)|[_.-]pass|[_.-]pwd";
const KEY = "(?:api|access|secret|private|certificate|encryption|account|client)[_.-]?key|key[_-]?data|tls\\.key";
const OTHER = "token|secret|credentials?|certificate[_-]?data|\\.dockerc(?:onfigjson|fg)|\\bauth|\\bpsk|authorization";
const NAME = `(?:${PASSWORD}|${KEY}|${OTHER})`;
const SECRET_NAME = new RegExp(`(?:${NAME}|^pass)$`, "i");
const SECRET_FLAG = new RegExp(`^--[\\w-]{0,60}${NAME}$`, "i");

const QUOTE = String.raw`\\{0,7}["']`;
/** A quote, however deeply escaped, up to its partner or the end of the line. */
const QUOTED = String.raw`(?<quote>${QUOTE})(?:\k<quote>(?!')|[^\r\n]*?(?:(?<![\\'])\k<quote>(?!')|(?=[\r\n])|$))`;
/** Not an object, whose fields are judged one by one, and not the quote that ends a message such as `"no token:"`. */
const VALUE = String.raw`(?!\{${QUOTE}|${QUOTE} \w{1,40}=)(?<value>${QUOTED}|\S+)`;

const BLOCK = new RegExp(
  String.raw`^(( {0,80})(?! )[^\r\n]{0,80}?${NAME}: {1,8})[|>][+-]?(?:\r?\n\2 [^\r\n]*)+`,
  "gim",
);
const YAML_LINE = new RegExp(String.raw`^([ \t-]{0,80}[\w.-]{0,80}${NAME}:[ \t]{1,40})([^\s"'][^\r\n]*)`, "gim");
/** A password may hold spaces, so it is taken to the end of the line even behind a log's prefix. */
const PASSWORD_LINE = new RegExp(
  String.raw`((?:${PASSWORD}):[ \t]{1,40})(?!no such|permission denied|hash does not|${QUOTE})(\S[^\r\n]*)`,
  "gi",
);
const ASSIGNED = new RegExp(String.raw`(?<lead>${NAME}(?:${QUOTE})?(?: {0,2}(?:=>|[:=])[ \t]{0,40}))${VALUE}`, "gi");
const FLAG = new RegExp(String.raw`(?<lead>--[\w-]{0,60}${NAME}(?: {1,8}|${QUOTE}, ?))(?!-|${QUOTE}-)${VALUE}`, "gi");
const ENV_ENTRY = new RegExp(
  String.raw`(?<lead>name(?:${QUOTE})?: ?(?:${QUOTE})?\w{0,80}${NAME}(?:${QUOTE})?,?(?:\s|\\n){0,80}(?:${QUOTE})?value(?:${QUOTE})?: ?)${VALUE}`,
  "gi",
);

/** Secrets that their shape, or the words before them, give away. Group 1 is kept. */
const SHAPES = [
  /()-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----(?:(?!-----)[\s\S]){0,20000}-----END [A-Z0-9 ]{0,40}-----/g,
  // A key whose last lines were cut off. The log may go on after it.
  /()-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----(?:(?:\s|\\[nr]){0,20}[A-Za-z0-9+/=]{1,4096}(?=[\r\n"\\…]|$)| [A-Za-z0-9+/=]{40,76}){0,300}/g,
  // What is left of a key whose first lines were cut off.
  /(^|\s|\\n)(?:[A-Za-z0-9+/=]{1,76}(?:\r?\n|\\n) {0,16}){1,3}-----END [A-Z0-9 ]{0,30}PRIVATE KEY-----/g,
  // One line of a key, as a journal or a container log holds it.
  /(^|\s|\\n)(?=[A-Za-z0-9+/]{40,76}={0,2}(?:[\r\n]|\\n|$))(?=\S{0,75}[A-Z])(?=\S{0,75}[a-z])(?=\S{0,75}[\d+])(?!\/[a-z]{3,4}\/)[A-Za-z0-9+/=]+/g,
  // Any PEM block in base64, as kubeconfigs and Secrets hold them.
  /()LS0tLS1CRUdJTi[A-Za-z0-9+/=]*/g,
  /()(?<![\w-])eyJ[\w-]{8,}\.[\w.-]{8,}/g,
  /()\b(?:xox[a-z]|xapp)[-.][\w.-]{8,}/g,
  /(hooks\.slack\.com\/[a-z]{1,20}\/)[\w/-]+/g,
  /()\b(?:gh[pousr]_|github_pat_|glpat-)[\w-]{20,}/g,
  /()\bK10[0-9a-f]{20,64}::[^\s"'\\]+/g,
  // A bootstrap token, but not an Event's name, which ends in a hexadecimal time.
  /(^|[^\w.-]|\\n)[a-z0-9]{6}\.(?!1[5-9a-f][0-9a-f]{14})[a-z0-9]{16}(?![\w-]|\.\w)/g,
  /(certificate key:(?:\s|\\n|[",]){1,20})[0-9a-f]{64}/gi,
  /(authorization[\\"']{0,8}[:=][ \\"'[]{0,10}(?:basic|bearer|token|digest|negotiate) )[^\s"'\\[\]]+/gi,
  /(\bbearer )(?=[a-z]{0,19}[\d_.~+/=-]\w|[a-z]{20})[\w.~+/=-]{8,}/gi,
  /(:\/\/[^\s/:@"']{0,200}:)(?!\d{1,5}\/)[^\s"\\]{1,300}(?=@(?!sha256:)[\w[])/g,
  /(:\/\/)[\w-]{20,200}(?=@)/g,
  // Logins with no scheme before them: a proxy's, and Go's MySQL address.
  /(_proxy[=:] ?["']?[\w.-]{1,80}:)(?!\/\/)[^\s"'@]{1,200}(?=@)/gi,
  /(:)[^\s:@"']{1,200}(?=@(?:tcp|unix)\()/g,
  /(\bmysql(?:dump|admin)?\b[^\r\n]{0,200}? -p)\S+/g,
  /(<(?:password|secret|token)>)[^<\r\n]{1,500}/gi,
  /([?&](?:[\w-]{0,20}signature|sig)=)[^\s&"'\\]+/gi,
  /((?:--(?:src-|dest-)?creds|--user|\b(?:curl|ctr)\b[^\r\n]{0,200}? -u)[ =]["']?[\w.@$-]{1,80}:)[^\s"']+/g,
  /(\b(?:login\b[^\r\n]{0,200}?|sshpass) -p[ =]?)(?:"[^"\r\n]*"|'[^'\r\n]*'|\S+)/g,
];

const HARMLESS = /^(?:true|false|null|nil|none|<nil>|<none>|\[redacted\]?|\{\}?|\[\]?|\*+|)[,;)}\]]*$/i;
/** How Go errors go on after `…token: `. */
const PROSE =
  /^(?:expired|invalid|missing|required|unauthorized|forbidden|denied|hash|failed|failure|unable|error|cannot|could|not?|permission|unexpected|unknown|timed|context|open|read|stat|dial|get|post|rpc|secrets?|serviceaccounts?|token|the|is|flag|must|and|or|x509|\d{3}|basic|bearer)[:,.]?$/i;
const JSON_LINE = /(?<![^\n])(\{"[^\n]*\})(?=\r?\n|$)/;
const SECRET_DATA = /^( {0,8})(data|stringData):(?:\r?\n\1 [^\r\n]*)+/gm;
/** Names under which Kubernetes keeps settings, not a credential, when the value is an object. */
const SECTION = /(?:secret|auth|authorization|serviceAccountToken)$/i;
const KEY_FILE = /^\/[\w./-]{1,200}\.(?:key|pem|crt)$/;
const OBJECT_NAME = /^[a-z0-9-]{1,63}\/[a-z0-9.-]{1,253}$/;

/** The text with its secrets replaced; a line of JSON stays valid. All that is stored, logged or sent passes here. */
export function redact(text: string): string {
  return text
    .split(JSON_LINE)
    .map((part, index) => (index % 2 ? redactJsonLine(part) : redactText(part)))
    .join("");
}

/** A copy of plain JSON data with its secrets replaced by strings. */
export const redactDeep = (value: unknown): unknown => redactData(value, new Map());

/** `known` has the strings met so far, and what became of them. A large plan repeats a few of them for every node. */
function redactData(value: unknown, known: Map<string, string>): unknown {
  if (typeof value === "string") {
    if (!known.has(value)) known.set(value, redact(value));
    return known.get(value);
  }
  if (Array.isArray(value)) {
    return value.map((item, index) => {
      const before = value[index - 1];
      return typeof before === "string" && SECRET_FLAG.test(before) ? conceal(before, item) : redactData(item, known);
    });
  }
  if (typeof value !== "object" || value === null) return value;
  const variable = "name" in value && typeof value.name === "string" ? value.name : "";
  const isSecret = "kind" in value && value.kind === "Secret";
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => {
      if (isSecret && (key === "data" || key === "stringData")) return [key, MASK];
      const name = key === "value" ? variable : key;
      return [redactText(key), SECRET_NAME.test(name) ? conceal(name, item) : redactData(item, known)];
    }),
  );
}

function conceal(name: string, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => conceal(name, item));
  if (typeof value === "object" && value !== null) return SECTION.test(name) ? redactDeep(value) : MASK;
  if (value === undefined) return value;
  return isHarmless(name, String(value)) ? value : MASK;
}

function redactJsonLine(line: string): string {
  const asText = redactText(line);
  try {
    const data: unknown = JSON.parse(line);
    const clean = JSON.stringify(redactDeep(data));
    // Parsing hides all but the last of a repeated key, so the line stays as written only if its text is clean too.
    return asText === line && clean === JSON.stringify(data) ? line : clean;
  } catch {
    return asText;
  }
}

/** Most keys are one. Every pattern above needs more than a few letters, so they need not be tried on it. */
const WORD = /^[A-Za-z]{0,19}$/;

function redactText(text: string): string {
  if (WORD.test(text)) return text;
  const withoutData = /\bkind: Secret\b/.test(text) ? text.replace(SECRET_DATA, `$1$2: ${MASK}`) : text;
  const masked = SHAPES.reduce((rest, shape) => rest.replace(shape, `$1${MASK}`), withoutData)
    .replace(BLOCK, `$1${MASK}`)
    .replace(PASSWORD_LINE, (whole, lead: string, value: string) => (isHarmless("", value) ? whole : lead + MASK))
    .replace(YAML_LINE, (whole, lead: string, value: string) => (isReadable(value) ? whole : lead + MASK));
  return [ENV_ENTRY, FLAG, ASSIGNED].reduce((rest, pattern) => rest.replace(pattern, maskValue), masked);
}

function maskValue(whole: string, lead: string, value: string, quote: string | undefined): string {
  if (quote) {
    const end = value.length > quote.length && value.endsWith(quote) ? quote : "";
    return isHarmless(lead, value.slice(quote.length, value.length - end.length)) ? whole : lead + quote + MASK + end;
  }
  const end = /(?:\\{0,7}["'][,;)}\]]{0,8}){1,2}$/.exec(value.slice(-32))?.[0] ?? "";
  const word = value.slice(0, value.length - end.length);
  const readable = isHarmless(lead, word) || (lead.endsWith(" ") && PROSE.test(word));
  return readable ? whole : lead + MASK + end;
}

/** `secret="kube-system/name"` is how components refer to a Secret. */
const isHarmless = (name: string, value: string): boolean =>
  HARMLESS.test(value) ||
  KEY_FILE.test(value) ||
  /^(?:\w+ )?\[redacted\]$/.test(value) ||
  (/^secret\W*$/.test(name) && OBJECT_NAME.test(value));

const isReadable = (value: string): boolean =>
  isHarmless("", value.trimEnd()) || PROSE.test(value.split(" ", 1).join());
