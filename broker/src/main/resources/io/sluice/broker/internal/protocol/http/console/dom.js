// Building the page. Strings only ever become text nodes, so nothing that a user wrote can be markup.

export const byId = (id) => document.getElementById(id);

/** `tag` may have classes after dots. Children that are false or undefined are left out. */
export function element(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes);
  node.append(...children.filter((child) => child !== false && child !== undefined));
  return node;
}

export const findings = (list) => element("ul.findings", ...list.map((finding) => element("li", finding.message)));

/** Makes the parent's children stand for the items. Those that have not changed stay, with their focus and selection. */
export function reconcile(parent, items, build) {
  const old = new Map([...parent.children].map((child) => [child.dataset.state, child]));
  const wanted = items.map((item) => {
    const state = JSON.stringify(item);
    const child = old.get(state) ?? build(item);
    old.delete(state);
    child.dataset.state = state;
    return child;
  });
  old.forEach((child) => child.remove());
  wanted.forEach((child, at) => {
    if (parent.children[at] !== child) parent.insertBefore(child, parent.children[at] ?? null);
  });
}
