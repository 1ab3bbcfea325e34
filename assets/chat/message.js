import { renderBlocks } from "./blocks.js";
import { timeOfDay } from "./dates.js";
import { askFirst } from "./dialogs.js";
import { el } from "./dom.js";
import { isWebUrl, mrkdwn } from "./mrkdwn.js";

function attachment({ id, title, bytes }) {
  const size = bytes < 1000 ? `${bytes} bytes` : `${Math.round(bytes / 1000)} kB`;
  const link = { className: "file", href: `files/${id}`, target: "_blank" };
  return el("a", link, el("b", {}, title), el("small", {}, `Plain text, ${size}`));
}

/** One message. `note` stands above it, and `footer` below. */
export function renderMessage(message, { names, act, note, footer }) {
  function press(element) {
    const proceed = () => {
      if (element.url && isWebUrl(element.url)) window.open(element.url, "_blank", "noreferrer");
      act({ type: "click", ts: message.ts, button: element });
    };
    if (element.confirm) askFirst(element.confirm, names, proceed);
    else proceed();
  }

  const time = el("time", {}, timeOfDay(new Date(Number(message.ts) * 1000)));
  return el(
    "article",
    { className: message.visibleTo ? "message ephemeral" : "message" },
    el("img", { src: "icon.svg", alt: "" }),
    el(
      "div",
      {},
      el(
        "header",
        {},
        el("b", {}, "upkeel"),
        el("span", { className: "badge" }, "APP"),
        time,
        note && el("small", {}, note),
      ),
      message.blocks.length > 0
        ? renderBlocks(message.blocks, names, press)
        : el("div", { className: "text" }, mrkdwn(message.text, names)),
      message.files.map(attachment),
      footer,
    ),
  );
}
