// The part of the address after #, such as #/queues/packers?show=dead. It holds a view and all of its state.

const query = (parameters) => String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => (value ?? "") !== "")));

/** `path` is a view, or an array of a view and a name. */
export function href(path, parameters = {}) {
  const search = query(parameters);
  return `#/${[path].flat().map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}

function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function address() {
  const [, path, search = ""] = /^#?\/?([^?]*)(?:\?(.*))?$/s.exec(location.hash);
  const [view, ...name] = path.split("/").map(decode);
  return { view, name: name.join("/"), parameters: Object.fromEntries(new URLSearchParams(search)) };
}

/** Changes the view's state in place, so that typing does not fill the history. `memory` is kept out of the address. */
export function setParameters(changes, memory = null) {
  const { view, name, parameters } = address();
  history.replaceState(memory, "", new URL(href(name ? [view, name] : view, { ...parameters, ...changes }), location.href));
}

/** Shows the view before it returns, so that a notice can follow. */
export function go(path, parameters) {
  history.pushState(null, "", href(path, parameters));
  dispatchEvent(new Event("hashchange"));
}
