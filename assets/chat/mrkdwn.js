import { formatDate } from "./dates.js";
import { el } from "./dom.js";
import { withEmoji } from "./emoji.js";

const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };
const decode = (text) => text.replace(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity]);

export const plain = (text) => withEmoji(decode(text));

export const isWebUrl = (url) => /^https?:\/\//i.test(url);

/** What stands between `<` and `>`: a mention, a date or a link. */
function reference(inside, names) {
  const [target, ...rest] = decode(inside).split("|");
  const label = rest.join("|");
  const [, kind, id] = target.match(/^(@|#|!subteam\^|!date\^|!)(.*)/) ?? [];
  if (kind === "!date^") return formatDate(...id.split("^")) || label;
  if (kind) {
    const name = Object.hasOwn(names, id) ? names[id] : label.replace(/^@/, "") || id;
    return el("span", { className: "mention" }, kind === "#" ? "#" : "@", name);
  }
  if (!isWebUrl(target)) return `<${decode(inside)}>`;
  return el("a", { href: target, target: "_blank", rel: "noreferrer" }, label || target);
}

/** Holds the place of a code span or a reference, so that emphasis can span one but never starts inside one. */
const SLOT = "\uE000";
const ATOM = /`([^`\n]+)`|<([^<>\n]+)>|\uE000/g;
const EMPHASIS = /(?<![\p{L}\p{N}])(\*[^*\n]+\*|_[^_\n]+_|~[^~\n]+~)(?![\p{L}\p{N}])/u;
const TAGS = { "*": "b", _: "i", "~": "s" };

function inline(text, names) {
  const atoms = [];
  const slotted = text.replace(ATOM, (whole, code, inside) => {
    if (code) atoms.push(el("code", {}, decode(code)));
    else atoms.push(inside ? reference(inside, names) : whole);
    return SLOT;
  });
  let used = 0;
  const fill = (part) => part.split(SLOT).flatMap((piece, index) => [index ? atoms[used++] : "", decode(piece)]);
  const emphasise = (part) =>
    part
      .split(EMPHASIS)
      .flatMap((piece, index) => (index % 2 ? el(TAGS[piece[0]], {}, emphasise(piece.slice(1, -1))) : fill(piece)));
  return emphasise(withEmoji(slotted));
}

const QUOTED_LINES = /((?:^(?:>|&gt;).*\n?)+)/m;
const trimLine = (text) => text.replace(/^\n|\n$/g, "");

function prose(text, names) {
  return text.split(QUOTED_LINES).flatMap((part, index) => {
    if (index % 2 === 0) return inline(part, names);
    return el("blockquote", {}, inline(trimLine(part).replace(/^(?:>|&gt;) ?/gm, ""), names));
  });
}

/** Slack's markup as DOM nodes. `names` maps the ids of users, groups and channels to their names. */
export function mrkdwn(text, names) {
  return text
    .split(/```([\s\S]+?)```/)
    .flatMap((part, index) => (index % 2 ? el("pre", {}, decode(trimLine(part))) : prose(trimLine(part), names)));
}

export const textObject = ({ type, text }, names) => (type === "mrkdwn" ? mrkdwn(text, names) : [plain(text)]);
