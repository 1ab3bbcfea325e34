/** How far a line may stretch either side of a cue. The rest of a longer line is read as further lines. */
const REACH = 2000;
/** Characters either side of a line that count as its neighbours. */
const NEAR = 600;
/** Longer than any escape sequence, so that one split between two chunks is still removed. */
const SEAM = 32;

// Colour, as bytes or spelled out by JSON, `cat -v` or rsyslog; and the NULs that are every other byte of UTF-16.
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const INVISIBLE = /(?:\x1b|\\u001b|\\x1b|\\e|\^\[|#033)\[[\d;]{0,20}[mK]|\0+/g;
// Ansible and JSON loggers put a whole output on one line, as a string or as a list of lines.
// A flag in such a list stays with its value, which may be a secret.
const LINE_BREAK = /\r\n?|\\{1,4}[nr]|", "(?<!"-[\w-]{1,60}", ")(?=[^"]{20})/g;

export interface Line {
  text: string;
  /** The line with its neighbours. */
  around: string;
  /** Characters of the log before the match that selected it. */
  offset: number;
  /** What the pattern matched in this line. */
  matches: string[];
}

export interface Watcher {
  /** Global. Only lines that it matches are cut out of the log, which is what makes a large log quick. */
  pattern: RegExp;
  see(line: Line): void;
}

/** Shows each watcher its lines of a log that arrives in chunks, in constant memory. */
export function readLines(watchers: Watcher[]) {
  const cursors = watchers.map((watcher) => ({ watcher, at: 0 }));
  let text = "";
  let dropped = 0;

  function scan(limit: number): void {
    for (const cursor of cursors) {
      cursor.at = dropped + show(cursor.watcher, text, cursor.at - dropped, limit, dropped);
    }
  }

  return {
    write(chunk: string): void {
      text = text.slice(0, -SEAM) + (text.slice(-SEAM) + chunk).replace(INVISIBLE, "").replace(LINE_BREAK, "\n");
      if (text.length < 8 * REACH) return;
      const limit = text.length - REACH - 2 * SEAM;
      scan(limit);
      text = text.slice(limit - REACH);
      dropped += limit - REACH;
    },
    end(): { length: number; tail: string } {
      scan(text.length);
      return { length: dropped + text.length, tail: wholeWords(text, text.length - 2 * REACH, text.length, dropped) };
    },
  };
}

/** Handles the matches that start in [from, limit), and returns where to go on. */
function show({ pattern, see }: Watcher, text: string, from: number, limit: number, dropped: number): number {
  let done = from;
  pattern.lastIndex = from;
  let match = pattern.exec(text);
  while (match && match.index < limit) {
    const at = match.index;
    const first = Math.max(0, at - REACH);
    const reach = text.slice(first, at + REACH);
    const start = first + reach.lastIndexOf("\n", at - first) + 1;
    const lineBreak = reach.indexOf("\n", at - first);
    const end = first + (lineBreak < 0 ? reach.length : lineBreak);
    // A match near the cut end of a long line lacks what follows it, so it starts a line of its own.
    done = end === at + REACH ? at + REACH / 2 : end;
    const matches: string[] = [];
    while (match && match.index < done) {
      matches.push(match[0]);
      pattern.lastIndex = match.index + 1;
      match = pattern.exec(text);
    }
    const around = text.slice(Math.max(0, start - NEAR), end + NEAR);
    see({ text: wholeWords(text, start, end, dropped), around, offset: dropped + at, matches });
  }
  return Math.max(done, limit);
}

/** A word cut at its start may be the end of a secret, which redaction would no longer recognise. */
function wholeWords(text: string, start: number, end: number, dropped: number): string {
  const part = text.slice(Math.max(0, start), end);
  const whole = start <= 0 ? dropped === 0 : text[start - 1] === "\n";
  return whole ? part : part.replace(/^[\w+/=.-]+/, "");
}

export const unescapeQuotes = (text: string): string =>
  text.includes("\\") ? text.replace(/\\{1,15}(?=["'])/g, "").replaceAll("\\t", " ") : text;
