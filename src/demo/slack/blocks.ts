import { z } from "zod";
import { anyText, type Button, button, identifier, inputElement, plainText } from "./elements.ts";
import { parseOrRefuse, Refusal } from "./refusal.ts";

/** Undocumented. The smallest size at which Slack has been seen to refuse a message: slackapi/bolt-js#2867. */
const MESSAGE_BLOCKS_CHARACTERS = 11_341;
const VIEW_BYTES = 250_000;

const repeats = (ids: (string | undefined)[]) => ids.some((id, index) => id && ids.indexOf(id) !== index);

const block = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("header"), block_id: identifier, text: plainText(150) }),
  z.strictObject({ type: z.literal("divider"), block_id: identifier }),
  z
    .strictObject({
      type: z.literal("section"),
      block_id: identifier,
      text: anyText(3000).optional(),
      fields: z.array(anyText(2000)).min(1).max(10).optional(),
      accessory: button.optional(),
      expand: z.boolean().optional(),
    })
    .refine((section) => section.text || section.fields, "a section needs text or fields"),
  z.strictObject({ type: z.literal("context"), block_id: identifier, elements: z.array(anyText(3000)).min(1).max(10) }),
  z
    .strictObject({ type: z.literal("actions"), block_id: identifier, elements: z.array(button).min(1).max(25) })
    .refine(({ elements }) => !repeats(elements.map((each) => each.action_id)), "an action_id is used twice"),
  z.strictObject({
    type: z.literal("input"),
    block_id: identifier,
    label: plainText(2000),
    hint: plainText(2000).optional(),
    optional: z.boolean().optional(),
    element: inputElement,
  }),
]);

export type Block = z.infer<typeof block>;

export function buttonsIn(block: Block): Button[] {
  if (block.type === "actions") return block.elements;
  return block.type === "section" && block.accessory ? [block.accessory] : [];
}

/** Slack makes up the ids that an app leaves out. */
function fillIds(blocks: Block[]): Block[] {
  for (const [row, block] of blocks.entries()) {
    block.block_id ??= `=b${row}`;
    const elements = block.type === "input" ? [block.element] : buttonsIn(block);
    for (const [column, element] of elements.entries()) element.action_id ??= `=a${row}.${column}`;
  }
  return blocks;
}

const blockList = (max: number) =>
  z
    .array(block)
    .max(max)
    .refine((blocks) => !repeats(blocks.map((each) => each.block_id)), "a block_id is used twice")
    .transform(fillIds);

const messageBlocks = blockList(50);

export function parseBlocks(input: unknown): Block[] {
  const blocks = parseOrRefuse(messageBlocks, input, "invalid_blocks");
  const size = JSON.stringify(input).length;
  if (size >= MESSAGE_BLOCKS_CHARACTERS) throw new Refusal("msg_blocks_too_long", `${size} characters of blocks`);
  return blocks;
}

const view = z
  .strictObject({
    type: z.literal("modal"),
    title: plainText(24),
    submit: plainText(24).optional(),
    close: plainText(24).optional(),
    blocks: blockList(100),
    callback_id: z.string().max(255).default(""),
    private_metadata: z.string().max(3000).default(""),
    external_id: identifier,
    clear_on_close: z.boolean().optional(),
    notify_on_close: z.boolean().optional(),
  })
  .refine(
    ({ submit, blocks }) => submit || blocks.every((each) => each.type !== "input"),
    "a view with an input block needs a submit button",
  );

export type View = z.infer<typeof view>;

export function parseView(input: unknown): View {
  const parsed = parseOrRefuse(view, input, "invalid_arguments");
  if (Buffer.byteLength(JSON.stringify(input)) > VIEW_BYTES) throw new Refusal("view_too_large");
  return parsed;
}
