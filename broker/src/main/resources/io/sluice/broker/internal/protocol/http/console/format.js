// Numbers, times and messages as people read them.

const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const count = (n) => n.toLocaleString("en");
export const compact = (n) => short.format(n);
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export function bytes(n) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, n)) / 10));
  return `${rounded.format(n / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export function duration(seconds) {
  const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"], [1e-6, "µs"]];
  const [size, unit] = units.find(([size]) => seconds >= size) ?? units.at(-1);
  return seconds === 0 ? "0" : `${rounded.format(seconds / size)} ${unit}`;
}

/** An age that is still growing, so in whole units. */
export function age(seconds) {
  const [size, unit] = [[2 * 86400, "d"], [2 * 3600, "h"], [2 * 60, "min"]].find(([least]) => seconds >= least) ?? [2, "s"];
  return `${count(Math.floor(seconds / (size / 2)))} ${unit}`;
}

/** Both take milliseconds or ISO 8601, and give the browser's local time. */
export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");
export const dateTime = (time) => new Date(time).toLocaleString("sv-SE");

export const shorten = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);

/** The broker's messages start in lower case and have no full stop. */
export const sentence = (text) => text.replace(/^[a-z]+(?=[ :,])/, (word) => word[0].toUpperCase() + word.slice(1)).replace(/[^.?!]$/, "$&.");
