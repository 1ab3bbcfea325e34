import { renderBlocks } from "./blocks.js";
import { button, el } from "./dom.js";
import { readInputs } from "./inputs.js";
import { plain, textObject } from "./mrkdwn.js";

function openDialog({ title, body, close, submit, style = "primary", onsubmit, onclose }) {
  const footer = el(
    "footer",
    {},
    button(plain(close), "button", () => dialog.close()),
    submit && el("button", { type: "submit", className: `button ${style}` }, plain(submit)),
  );
  const problem = el("p", { className: "error", role: "alert" });
  const form = el("form", {}, el("h2", {}, plain(title)), el("div", { className: "body" }, body), problem, footer);
  const dialog = el("dialog", { ariaLabel: plain(title) }, form);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    event.submitter.disabled = true;
    problem.textContent = (await onsubmit(form)) ?? "";
    event.submitter.disabled = false;
  });
  dialog.addEventListener("close", () => {
    dialog.remove();
    onclose?.();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Shows a button's confirm dialog, and calls `proceed` on yes. */
export function askFirst({ title, text, confirm, deny, style }, names, proceed) {
  const dialog = openDialog({
    title: title?.text ?? "Are you sure?",
    body: el("div", { className: "text" }, textObject(text, names)),
    close: deny?.text ?? "Cancel",
    submit: confirm?.text ?? "Yes",
    style,
    onsubmit() {
      dialog.close();
      proceed();
    },
  });
}

let shown;

/** Keeps the app's modal on screen. It is rebuilt only when the app replaces it, so errors leave the inputs as typed. */
export function showModal({ modal, names }, send) {
  if (shown?.hash !== modal?.hash) {
    shown?.dialog.remove();
    shown = modal && {
      hash: modal.hash,
      dialog: openDialog({
        title: modal.title.text,
        body: renderBlocks(modal.blocks, names),
        close: modal.close?.text ?? "Cancel",
        submit: modal.submit?.text,
        onsubmit: (form) => send({ type: "submit", viewId: modal.id, values: readInputs(form, modal.blocks) }),
        onclose: () => send({ type: "dismiss" }),
      }),
    };
  }
  for (const output of shown?.dialog.querySelectorAll("output") ?? []) output.value = modal.errors?.[output.name] ?? "";
}
