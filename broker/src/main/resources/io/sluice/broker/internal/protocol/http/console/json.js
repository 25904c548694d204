// JSON.parse rounds long numbers, and not every browser says where a fault is. This parser keeps the text, and the place.

const SPACE = /[ \t\r\n]*/y;
const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"/y;
const LITERAL = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

/**
 * A value whose path, such as `events.0.body`, fits `verbatim` is given as its source text.
 * A fault is an error with a `column`, in code points from 1, as the broker counts them.
 */
export function parseJson(text, verbatim) {
  let at = 0;

  function fail(expected) {
    const column = [...text.slice(0, at)].length + 1;
    throw Object.assign(new Error(`column ${column}: expected ${expected}`), { column });
  }

  function skipSpace() {
    SPACE.lastIndex = at;
    at += SPACE.exec(text)[0].length;
  }

  function skip(character) {
    skipSpace();
    return text[at] === character && ++at > 0;
  }

  function token(pattern, expected) {
    skipSpace();
    pattern.lastIndex = at;
    try {
      const [source] = pattern.exec(text);
      const parsed = JSON.parse(source);
      at += source.length;
      return parsed;
    } catch {
      return fail(text[at] === '"' ? "a text with a closing quote and valid escapes" : expected);
    }
  }

  function sequence(end, read) {
    const items = [];
    if (skip(end)) return items;
    do items.push(read(items.length));
    while (skip(","));
    return skip(end) ? items : fail(`',' or '${end}'`);
  }

  function member(path) {
    const name = token(STRING, "a name in double quotes");
    return skip(":") ? [name, child(path, name)] : fail("':'");
  }

  /** `path` is null within a verbatim value. */
  function child(path, step) {
    if (path === null || !verbatim?.test(path + step)) return value(path === null ? null : `${path}${step}.`);
    const start = at;
    value(null);
    return text.slice(start, at).trim();
  }

  function value(path) {
    if (skip("{")) return Object.fromEntries(sequence("}", () => member(path)));
    if (skip("[")) return sequence("]", (index) => child(path, index));
    return token(text[at] === '"' ? STRING : LITERAL, "a value");
  }

  const parsed = value("");
  skipSpace();
  return at === text.length ? parsed : fail("the end");
}

/** Null for JSON. */
export function jsonFault(text) {
  try {
    parseJson(text);
    return null;
  } catch (fault) {
    return fault;
  }
}
