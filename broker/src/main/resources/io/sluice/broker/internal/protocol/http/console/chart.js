// A line chart of the last two minutes.

import { element, update } from "./dom.js";

const SPAN_SECONDS = 120;
const MARGIN = { left: 52, right: 4, top: 8, bottom: 20 };

function shape(name, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  Object.entries(attributes).forEach(([key, value]) => node.setAttribute(key, value));
  node.textContent = text;
  return node;
}

/** The next of 1, 2, 4, 6 and 8 times a power of ten. */
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 4, 6, 8, 10].find((step) => step * power >= value * 0.999);
}

export class Chart {
  #points = [];
  #picture = shape("svg", { role: "img" });
  #caption = element("figcaption");
  #options;
  figure = element("figure.card", this.#caption, this.#picture);

  /** The axis reaches at least `least`. */
  constructor(signal, options) {
    this.#options = options;
    this.#picture.setAttribute("aria-label", `${options.title}, over the last two minutes`);
    const observer = new ResizeObserver(() => this.#draw());
    observer.observe(this.figure);
    signal.addEventListener("abort", () => observer.disconnect());
    this.show([]);
  }

  /** Each point has a `time` in seconds, and `values` with one for each series. Null leaves a gap. */
  show(points) {
    this.#points = points;
    const { title, names, format } = this.#options;
    const legend = names.map((name, series) => {
      const value = points.at(-1)?.values[series] ?? null;
      return element(`b.series-${series}`, `${name} ${value === null ? "–" : format(value)}`);
    });
    update(this.#caption, element("h2", title), legend);
    this.#draw();
  }

  #draw() {
    const { width, height } = this.#picture.getBoundingClientRect();
    const { names, format, least } = this.#options;
    const now = this.#points.at(-1)?.time ?? 0;
    const top = ceiling(Math.max(least, ...this.#points.flatMap((point) => point.values)));
    const x = (time) => width - MARGIN.right - ((now - time) / SPAN_SECONDS) * (width - MARGIN.left - MARGIN.right);
    const y = (value) => height - MARGIN.bottom - (value / top) * (height - MARGIN.top - MARGIN.bottom);

    const grid = [0, top / 2, top].flatMap((value) => [
      shape("line", { x1: MARGIN.left, x2: x(now), y1: y(value), y2: y(value) }),
      shape("text", { x: MARGIN.left - 8, y: y(value) + 4, "text-anchor": "end" }, format(value)),
    ]);
    const times = [[SPAN_SECONDS, "2 min ago", "start"], [SPAN_SECONDS / 2, "1 min ago", "middle"], [0, "now", "end"]].map(
      ([age, label, anchor]) => shape("text", { x: x(now - age), y: height - 4, "text-anchor": anchor }, label),
    );
    const lines = names.map((_, series) => {
      const steps = this.#points.map(({ time, values }, at) => {
        const startsAnew = (this.#points[at - 1]?.values[series] ?? null) === null;
        // The step of no length makes a lone point a dot.
        return values[series] === null ? "" : `${startsAnew ? "M" : "L"}${x(time)} ${y(values[series])}h0`;
      });
      return shape("path", { d: steps.join(""), class: `series-${series}` });
    });
    this.#picture.replaceChildren(...grid, ...times, ...lines.reverse());
  }
}
