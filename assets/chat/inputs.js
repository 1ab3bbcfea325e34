import { el } from "./dom.js";
import { plain, textObject } from "./mrkdwn.js";

function textField({ block_id: name, optional, element }) {
  return el(element.multiline ? "textarea" : "input", {
    name,
    required: !optional,
    value: element.initial_value ?? "",
    placeholder: plain(element.placeholder?.text ?? ""),
    autocomplete: "off",
  });
}

function menu({ block_id: name, optional, element }) {
  const chosen = element.initial_option?.value;
  const items = ({ options }) =>
    options.map(({ value, text }) => el("option", { value, selected: value === chosen }, plain(text.text)));
  return el(
    "select",
    { name, required: !optional },
    el("option", { value: "" }, plain(element.placeholder?.text ?? "Select an item")),
    element.option_groups?.map((group) => el("optgroup", { label: group.label.text }, items(group))) ?? items(element),
  );
}

function choices({ block_id: name, optional, element }, names) {
  const type = element.type === "checkboxes" ? "checkbox" : "radio";
  const chosen = (element.initial_options ?? [element.initial_option]).map((option) => option?.value);
  const required = type === "radio" && !optional;
  return element.options.map(({ value, text, description }) =>
    el(
      "label",
      { className: "choice" },
      el("input", { type, name, value, required, checked: chosen.includes(value) }),
      el("span", {}, textObject(text, names), description && el("small", {}, textObject(description, names))),
    ),
  );
}

const FIELDS = { plain_text_input: textField, static_select: menu };

export function inputBlock(block, names) {
  const title = el("b", {}, plain(block.label.text), block.optional && el("small", {}, " (optional)"));
  const field = FIELDS[block.element.type];
  return el(
    "fieldset",
    {},
    field ? el("label", {}, title, field(block)) : [el("legend", {}, title), ...choices(block, names)],
    block.hint && el("small", {}, plain(block.hint.text)),
    el("output", { name: block.block_id, className: "error" }),
  );
}

/** What was entered, by block id. */
export function readInputs(form, blocks) {
  const data = new FormData(form);
  const read = ({ block_id: id, element }) =>
    element.type === "plain_text_input" ? data.get(id) : data.getAll(id).filter(Boolean);
  return Object.fromEntries(blocks.filter(({ type }) => type === "input").map((each) => [each.block_id, read(each)]));
}
