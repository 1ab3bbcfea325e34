/** Makes an element. Strings among the children become text nodes, so nothing is ever parsed as HTML. */
export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const button = (label, className, onclick) => el("button", { type: "button", className, onclick }, label);

/** Like `replaceChildren`, but a child that stays is not moved, and so keeps its focus and selection. */
export function setChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let cursor = parent.firstElementChild;
  for (const child of children) {
    if (child === cursor) cursor = cursor.nextElementSibling;
    else parent.insertBefore(child, cursor);
  }
}

/** Returns a function that scrolls a list to its end, unless the reader had scrolled away when this was called. */
export function followEnd(list) {
  const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 80;
  return () => atEnd && list.scrollTo({ top: list.scrollHeight });
}
