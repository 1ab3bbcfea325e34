import { type Block, buttonsIn } from "./blocks.ts";
import { optionsOf, type Text } from "./elements.ts";

/** A message or a modal. */
export interface Content {
  text?: string;
  blocks: readonly Block[];
}

function textsIn(block: Block): Text[] {
  switch (block.type) {
    case "header":
      return [block.text];
    case "section":
      return [...(block.text ? [block.text] : []), ...(block.fields ?? [])];
    case "context":
      return block.elements;
    case "input": {
      const options = optionsOf(block.element);
      const choices = options.flatMap(({ text, description }) => (description ? [text, description] : [text]));
      return [block.label, ...choices, ...(block.hint ? [block.hint] : [])];
    }
    default:
      return [];
  }
}

/** The labels of the buttons, in order. */
export const buttonsOf = ({ blocks }: Content): string[] => blocks.flatMap(buttonsIn).map((each) => each.text.text);

/** The notification text and then the text of every block, as sent: markup and escapes stay in. */
export const textOf = ({ text, blocks }: Content): string =>
  [...(text ? [text] : []), ...blocks.flatMap(textsIn).map((each) => each.text)].join("\n");

const MENTION = /<(?:@|!subteam\^)([A-Z0-9]+)(?:\|[^<>]*)?>|<!(channel|here|everyone)(?:\|[^<>]*)?>/g;
const BARE_MENTION = /(?<![\p{L}\p{N}])@(channel|here|everyone)\b/gu;

/** Whom the content mentions: ids of users and groups, and `@channel`, `@here` or `@everyone`. */
export function pingsOf({ text = "", blocks }: Content): string[] {
  const marked = blocks.flatMap(textsIn).filter((each) => each.type === "mrkdwn");
  const explicit = [text, ...marked.map((each) => each.text)].flatMap((each) => [...each.matchAll(MENTION)]);
  // Slack links bare names in a text object unless it is verbatim, but not in a message's own text.
  const bare = marked.filter((each) => !each.verbatim).flatMap((each) => [...each.text.matchAll(BARE_MENTION)]);
  return [...new Set([...explicit.map(([, id, all]) => id ?? `@${all}`), ...bare.map(([, all]) => `@${all}`)])];
}
