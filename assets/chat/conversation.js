import { button, el, followEnd, setChildren } from "./dom.js";
import { renderMessage } from "./message.js";

const list = document.querySelector("#messages");
const thread = document.querySelector("#thread");
const replyList = document.querySelector("#replies");
const narrow = matchMedia("(width < 900px)");
const welcome = el("p", { className: "welcome" }, "Nothing here yet. Type a command below, or pick a suggestion.");

/** The channel and its open thread. Returns the function that draws a scene. */
export function createConversation(act) {
  let scene;
  let newestCard;
  let openTs;
  let drawn = new Map();

  function open(ts) {
    openTs = ts;
    draw();
  }

  function draw() {
    const scrolls = [list, replyList].map(followEnd);
    const { messages, names } = scene;
    const repliesTo = (ts) => messages.filter((each) => ts && each.thread_ts === ts);
    const previous = drawn;
    drawn = new Map();

    function node(message, place) {
      const count = repliesTo(message.ts).length;
      const key = [place, message.ts, message.edits, count].join();
      const toggle = () => open(openTs === message.ts ? undefined : message.ts);
      const footer = count > 0 && button(count === 1 ? "1 reply" : `${count} replies`, "replies", toggle);
      const note = message.visibleTo
        ? "Only visible to you"
        : place === list.id && message.thread_ts && "from a thread";
      drawn.set(key, previous.get(key) ?? renderMessage(message, { names, act, note, footer }));
      return drawn.get(key);
    }

    const replies = repliesTo(openTs);
    thread.hidden = replies.length === 0;
    setChildren(
      replyList,
      replies.map((each) => node(each, replyList.id)),
    );

    // A narrow screen has the thread under its card, where a broadcast reply would show twice in a row.
    const inlineTs = narrow.matches && openTs;
    const rows = messages
      .filter((each) => !each.thread_ts || (each.reply_broadcast && each.thread_ts !== inlineTs))
      .flatMap((each) => [node(each, list.id), ...(each.ts === inlineTs ? [thread] : [])]);
    setChildren(list, rows.length > 0 ? rows : [welcome]);
    if (!narrow.matches && thread.parentElement?.tagName !== "MAIN") document.querySelector("main").append(thread);
    for (const scroll of scrolls) scroll();
  }

  narrow.addEventListener("change", () => scene && draw());
  document.querySelector("#close-thread").addEventListener("click", () => open(undefined));

  // A permalink names the stand-in's own address, which has no pages.
  document.addEventListener("click", (event) => {
    const id = event.target.closest("a")?.pathname.match(/^\/archives\/\w+\/p(\d+)$/)?.[1];
    const message = scene?.messages.find(({ ts }) => ts.replace(".", "") === id);
    if (!message) return;
    event.preventDefault();
    open(message.thread_ts ?? message.ts);
    [...drawn].find(([key]) => key.startsWith(`${list.id},${openTs},`))?.[1].scrollIntoView();
  });

  return (next) => {
    scene = next;
    const parents = new Set(scene.messages.map((each) => each.thread_ts));
    const isCard = ({ ts, blocks }) => parents.has(ts) || blocks.some(({ type }) => type === "actions");
    const card = scene.messages.findLast((each) => !each.thread_ts && !each.visibleTo && isCard(each))?.ts;
    if (card !== newestCard) openTs = card;
    newestCard = card;
    draw();
  };
}
