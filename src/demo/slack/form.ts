import { UpkeelError } from "../../runtime/errors.ts";
import type { Block, View } from "./blocks.ts";
import { initialOptions, optionsOf } from "./elements.ts";

/** By an input's block id or label: the text typed, or the values or labels of the options chosen. */
export type FormValues = Record<string, string | readonly string[]>;

type Input = Extract<Block, { type: "input" }>;

const invalid = (message: string) => new UpkeelError("slack-form", message);

function stateOf({ element, optional, label: { text: label } }: Input, entered: FormValues[string] | undefined) {
  const { type } = element;
  if (type === "plain_text_input") {
    const value = String(entered ?? element.initial_value ?? "");
    const { min_length: min = 0, max_length: max = 3000 } = element;
    if (!value.trim() && !optional) throw invalid(`"${label}" is required.`);
    if (value && (value.length < min || value.length > max))
      throw invalid(`"${label}" takes ${min} to ${max} characters.`);
    return { type, value: value || null };
  }

  const options = optionsOf(element);
  const find = (name: string) => {
    const option = options.find((each) => each.value === name || each.text.text === name);
    if (option) return option;
    throw invalid(`"${label}" has no option "${name}". It has ${options.map((each) => each.value).join(", ")}.`);
  };
  const chosen = entered === undefined ? initialOptions(element) : [entered].flat().map(find);
  if (chosen.length === 0 && !optional) throw invalid(`"${label}" is required.`);
  if (type === "checkboxes") return { type, selected_options: chosen };
  if (chosen.length > 1) throw invalid(`"${label}" takes one option.`);
  return { type, selected_option: chosen[0] ?? null };
}

/** A submission's `state.values`. Throws where Slack's client would not let the form be sent. */
export function fillForm(view: View, values: FormValues): object {
  const inputs = view.blocks.filter((block) => block.type === "input");
  const entered = new Map(
    Object.entries(values).map(([name, value]) => {
      const input = inputs.find((each) => each.block_id === name || each.label.text === name);
      if (input) return [input, value];
      throw invalid(`The form has no input "${name}". It has ${inputs.map((each) => each.label.text).join(", ")}.`);
    }),
  );
  return Object.fromEntries(
    inputs.map((input) => [input.block_id, { [String(input.element.action_id)]: stateOf(input, entered.get(input)) }]),
  );
}
