const CHARACTERS: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };
const WRAPPED = /^(?:(`{1,3})([^`]*)\1|\*([^*]*)\*|_([^_]*)_|["“„«]([^"“”»]*)["”“»]|['‘]([^'‘’]*)['’])$/;
const DECORATION = /^(?:[`*_~"'“”„‘’«»]|[-–—−](?!>))+|[`*_~"'“”„‘’«»,;:.!]+$/g;

/** The text without the quotes or formatting that enclose all of it. */
export function unwrapped(text: string): string {
  const inner = WRAPPED.exec(text)?.slice(2).find(Boolean);
  return inner === undefined ? text : unwrapped(inner.trim());
}

/** What was typed, on one line: without the links, entities and odd spaces that Slack's clients put in. */
export function asTyped(sent: string): string {
  const line = sent
    .replace(/<(?:https?|mailto|tel):[^|<>\s]*\|([^<>]*)>|<(https?:[^|<>\s]*)>/g, "$1$2")
    .replace(/&(?:amp|lt|gt);/g, (entity) => CHARACTERS[entity] ?? entity)
    // The two joiners stay, because emoji and several scripts are spelled with them.
    .replace(/(?![\u200c\u200d])\p{Cf}/gu, "")
    .replace(/[\s\p{Cc}]+/gu, " ");
  return unwrapped(line.trim());
}

/** One word as a name to look up: in lower case, without its formatting, quotes and punctuation. */
export const bare = (word: string): string =>
  word
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replace(DECORATION, "")
    .replace(/[‐–—−]/g, "-")
    .toLowerCase();
