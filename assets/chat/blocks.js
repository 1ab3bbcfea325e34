import { button, el } from "./dom.js";
import { inputBlock } from "./inputs.js";
import { plain, textObject } from "./mrkdwn.js";

/** Block Kit as DOM nodes. `press(element)` is called for a button; without it, buttons are disabled. */
export function renderBlocks(blocks, names, press) {
  const text = (object) => el("div", { className: "text" }, textObject(object, names));
  const control = (element) =>
    Object.assign(
      button(plain(element.text.text), `button ${element.style ?? ""}`, () => press(element)),
      { disabled: !press },
    );

  const renderers = {
    header: (block) => el("h3", {}, plain(block.text.text)),
    divider: () => el("hr", {}),
    context: (block) => el("div", { className: "context" }, block.elements.map(text)),
    actions: (block) => el("div", { className: "actions" }, block.elements.map(control)),
    input: (block) => inputBlock(block, names),
    section: (block) =>
      el(
        "div",
        { className: "section" },
        el(
          "div",
          { className: "blocks" },
          block.text && text(block.text),
          block.fields && el("div", { className: "fields" }, block.fields.map(text)),
        ),
        block.accessory && control(block.accessory),
      ),
  };
  return el(
    "div",
    { className: "blocks" },
    blocks.map((block) => renderers[block.type](block)),
  );
}
