// Building and updating the page. Strings only ever become text nodes, so nothing that a user wrote can be markup.

export const byId = (id) => document.getElementById(id);

/** Each element's event handlers, so that an update can move them to the element that stays. */
const handlers = new WeakMap();

const isShown = (value) => value !== false && value !== undefined && value !== null && value !== "";

const toNodes = (children) =>
  children.flat(Infinity).filter(isShown).map((child) => (child instanceof Node ? child : document.createTextNode(child)));

/**
 * `tag` may have classes after dots. A plain object before the children gives attributes, and handlers such as `onclick`.
 * Children may be in arrays. Children and attributes that are false, null or empty are left out.
 */
export function element(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  if (classes.length > 0) node.classList.add(...classes);
  const given = Object.entries(children[0]?.constructor === Object ? children.shift() : {}).filter(([, value]) => isShown(value));
  const isHandler = ([key]) => key.startsWith("on");
  given.filter((entry) => !isHandler(entry)).forEach(([key, value]) => node.setAttribute(key, value));
  setHandlers(node, given.filter(isHandler));
  toNodes(children).forEach((child) => node.append(child));
  return node;
}

function setHandlers(node, entries) {
  handlers.get(node)?.forEach(([key]) => (node[key] = null));
  // A handler that happens to return false must not cancel the event.
  entries.forEach(([key, handler]) => (node[key] = (event) => void handler(event)));
  handlers.set(node, entries);
}

/** Whether the user's text selection starts or ends in the node. */
export function holdsSelection(node) {
  const { isCollapsed, anchorNode, focusNode } = getSelection();
  return !isCollapsed && (node.contains(anchorNode) || node.contains(focusNode));
}

/**
 * Makes the parent's children look like these, by changing the nodes that are there. So focus, selection and scrolling
 * survive. A child with `data-key` is paired with the one of that key, and any other by its place among those of its kind.
 */
export function update(parent, ...children) {
  const hadFocus = parent.contains(document.activeElement);
  updateChildren(parent, toNodes(children));
  // The focused row has gone. Without this, the next Tab could start again from the top.
  if (hadFocus && !parent.contains(document.activeElement)) focus(parent);
}

/** Also takes an element that Tab does not stop at. */
export function focus(node) {
  if (!node.hasAttribute("tabindex")) node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function updateChildren(parent, wanted) {
  const unpaired = new Map();
  for (const child of parent.childNodes) unpaired.set(identity(child), [...(unpaired.get(identity(child)) ?? []), child]);
  const nodes = wanted.map((model) => {
    const node = unpaired.get(identity(model))?.shift();
    return node ? updateNode(node, model) : model;
  });
  unpaired.forEach((left) => left.forEach((child) => child.remove()));
  let place = parent.firstChild;
  for (const node of nodes) {
    // Moving a node takes its focus and selection, so the others move around such a node.
    if (node === place || node.contains(document.activeElement) || holdsSelection(node)) place = node.nextSibling;
    else parent.insertBefore(node, place);
  }
}

function updateNode(node, model) {
  if (node instanceof Text) {
    if (node.data !== model.data && !holdsSelection(node)) node.data = model.data;
    return node;
  }
  // Whether details are open is the user's choice.
  for (const name of node.getAttributeNames()) if (name !== "open" && !model.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of model.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  setHandlers(node, handlers.get(model) ?? []);
  updateChildren(node, [...model.childNodes]);
  return node;
}
