import { z } from "zod";

export const identifier = z.string().min(1).max(255).optional();

export const plainText = (max: number) =>
  z.strictObject({ type: z.literal("plain_text"), text: z.string().min(1).max(max), emoji: z.boolean().optional() });

const mrkdwn = (max: number) =>
  z.strictObject({ type: z.literal("mrkdwn"), text: z.string().min(1).max(max), verbatim: z.boolean().optional() });

export const anyText = (max: number) => z.discriminatedUnion("type", [plainText(max), mrkdwn(max)]);

export type Text = z.infer<ReturnType<typeof anyText>>;

const style = z.enum(["primary", "danger"]).optional();

export const button = z.strictObject({
  type: z.literal("button"),
  action_id: identifier,
  text: plainText(75),
  value: z.string().min(1).max(2000).optional(),
  url: z.url().max(3000).optional(),
  style,
  accessibility_label: z.string().min(1).max(75).optional(),
  confirm: z
    .strictObject({
      title: plainText(100).optional(),
      text: anyText(300),
      confirm: plainText(30).optional(),
      deny: plainText(30).optional(),
      style,
    })
    .optional(),
});

export type Button = z.infer<typeof button>;

const value = z.string().min(1).max(150);
const option = z.strictObject({ text: anyText(75), value, description: anyText(75).optional() });
const menuOption = z.strictObject({ text: plainText(75), value, description: plainText(75).optional() });

const menu = z.array(menuOption).min(1).max(100);

export type Option = z.infer<typeof option>;

const control = { action_id: identifier, focus_on_load: z.boolean().optional() };

const controls = z.discriminatedUnion("type", [
  z.strictObject({
    ...control,
    type: z.literal("plain_text_input"),
    placeholder: plainText(150).optional(),
    initial_value: z.string().max(3000).optional(),
    multiline: z.boolean().optional(),
    min_length: z.int().min(0).max(3000).optional(),
    max_length: z.int().min(1).max(3000).optional(),
  }),
  z.strictObject({
    ...control,
    type: z.literal("static_select"),
    placeholder: plainText(150).optional(),
    options: menu.optional(),
    option_groups: z
      .array(z.strictObject({ label: plainText(75), options: menu }))
      .min(1)
      .max(100)
      .optional(),
    initial_option: menuOption.optional(),
  }),
  z.strictObject({
    ...control,
    type: z.literal("radio_buttons"),
    options: z.array(option).min(1).max(10),
    initial_option: option.optional(),
  }),
  z.strictObject({
    ...control,
    type: z.literal("checkboxes"),
    options: z.array(option).min(1).max(10),
    initial_options: z.array(option).min(1).optional(),
  }),
]);

type InputElement = z.infer<typeof controls>;

export function initialOptions(element: InputElement): Option[] {
  if (element.type === "plain_text_input") return [];
  if (element.type === "checkboxes") return element.initial_options ?? [];
  return element.initial_option ? [element.initial_option] : [];
}

export function optionsOf(element: InputElement): Option[] {
  if (element.type === "plain_text_input") return [];
  const groups = element.type === "static_select" ? element.option_groups : undefined;
  return element.options ?? groups?.flatMap(({ options }) => options) ?? [];
}

export const inputElement = controls
  .refine(
    (element) => element.type !== "static_select" || !element.options !== !element.option_groups,
    "a menu needs either options or option_groups",
  )
  .refine((element) => {
    const offered = optionsOf(element).map((each) => JSON.stringify(each));
    return initialOptions(element).every((each) => offered.includes(JSON.stringify(each)));
  }, "an initial option must equal one of the options");
