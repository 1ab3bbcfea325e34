import { createConversation } from "./conversation.js";
import { showModal } from "./dialogs.js";
import { button } from "./dom.js";

const find = (id) => document.getElementById(id);
const drawConversation = createConversation(act);
let user;
let events;

/** Resolves with what went wrong, if anything did. */
async function send(action) {
  const headers = { "content-type": "application/json" };
  try {
    const response = await fetch("actions", { method: "POST", headers, body: JSON.stringify({ ...action, user }) });
    return response.ok ? undefined : await response.text();
  } catch {
    return "upkeel did not answer. Is it still running?";
  }
}

/** Sends an action from the channel, where any answer appears at the end. Resolves with whether it went through. */
async function act(action) {
  find("messages").scrollTo({ top: find("messages").scrollHeight });
  const problem = await send(action);
  Object.assign(find("problem"), { textContent: problem ?? "", hidden: !problem });
  return !problem;
}

function drawControls({ users, names, channel, command, suggestions }) {
  find("channel-name").textContent = `# ${names[channel]}`;
  find("line").placeholder = `Type ${command} help`;
  find("users").replaceChildren(
    "Act as",
    ...users.map(({ id, name }) =>
      Object.assign(
        button(name, "", () => watchAs(id)),
        { ariaPressed: id === user },
      ),
    ),
  );
  find("suggestions").replaceChildren(
    ...suggestions.map((text) => button(text, "", () => act({ type: "command", text }))),
  );
}

function watchAs(id) {
  user = id;
  events?.close();
  events = new EventSource(`events?${new URLSearchParams({ user })}`);
  let fresh = true;
  events.onerror = () => {
    fresh = true;
    find("offline").hidden = false;
  };
  events.onmessage = ({ data }) => {
    const scene = JSON.parse(data);
    user = scene.user;
    if (fresh) drawControls(scene);
    fresh = false;
    find("offline").hidden = true;
    drawConversation(scene);
    showModal(scene, send);
  };
}

find("composer").addEventListener("submit", async (event) => {
  event.preventDefault();
  const line = find("line");
  const text = line.value;
  line.value = "";
  if (!(await act({ type: "command", text }))) line.value ||= text;
});

watchAs("");
