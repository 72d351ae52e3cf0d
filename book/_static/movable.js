// Draws the frames that replication/movable.py computed, at the page's own width and colours.

(() => {
  const MARGIN = { left: 48, right: 10, top: 8, bottom: 44 };
  const RADIUS = { steps: 3, dots: 2.5, ring: 7 };
  const UNCOLOURED = ["dots", "ring", "faint"];

  function add(parent, name, attributes = {}, text = "") {
    const node =
      name === "svg" || parent instanceof SVGElement
        ? document.createElementNS("http://www.w3.org/2000/svg", name)
        : document.createElement(name);
    for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
    node.textContent = text;
    return parent.appendChild(node);
  }

  function ticks({ low, high }) {
    const power = 10 ** Math.floor(Math.log10((high - low) / 7));
    const step = power * [1, 2, 5, 10].find((k) => (high - low) / (k * power) <= 7);
    const first = Math.ceil(low / step);
    const length = Math.floor(high / step) - first + 1;
    return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(6)));
  }

  function drawCurve(parent, { label, style, points }, colour) {
    const group = add(parent, "g", { class: `${style} colour-${colour}`, "data-label": label });
    const moves = points.map((point, i) => (point ? (points[i - 1] ? "L" : "M") + point : ""));
    if (style !== "dots" && style !== "ring") add(group, "path", { d: moves.join("") });
    if (style in RADIUS)
      for (const [cx, cy] of points.filter(Boolean))
        add(group, "circle", { cx, cy, r: RADIUS[style] });
  }

  function draw(plot, legend, figure, frame) {
    const { x, y } = figure;
    const outer = plot.parentElement.clientWidth;
    const width = outer - MARGIN.left - MARGIN.right;
    const height = Math.min(0.8 * width, 300);
    const across = (value) => (width * (value - x.low)) / (x.high - x.low);
    const down = (value) => (height * (y.high - value)) / (y.high - y.low);
    const written = (value) => String(value).replace("-", "−");

    plot.replaceChildren();
    plot.setAttribute("height", height + MARGIN.top + MARGIN.bottom);
    const axes = add(plot, "g", { transform: `translate(${MARGIN.left} ${MARGIN.top})` });
    add(axes, "rect", { width, height });
    for (const tick of ticks(x)) add(axes, "text", { x: across(tick), y: height + 17 }, written(tick));
    for (const tick of ticks(y)) add(axes, "text", { x: -16, y: down(tick) + 4 }, written(tick));
    add(axes, "text", { x: width / 2, y: height + 37 }, x.label);
    add(axes, "text", { transform: `translate(-35 ${height / 2}) rotate(-90)` }, y.label);

    // An inner svg clips what leaves the axes.
    const inside = add(axes, "svg", { width, height });
    legend.replaceChildren();
    let coloured = 0;
    for (const curve of [...figure.background, ...frame.curves]) {
      const colour = UNCOLOURED.includes(curve.style) ? "none" : coloured++;
      const points = curve.points.map((point) => point && [across(point[0]), down(point[1])]);
      drawCurve(inside, { ...curve, points }, colour);

      const entry = add(legend, "span");
      const sample = ["dots", "ring"].includes(curve.style) ? [[14, 9]] : [[4, 9], [24, 9]];
      drawCurve(add(entry, "svg", { width: 28, height: 18 }), { ...curve, points: sample }, colour);
      entry.append(curve.label);
    }
  }

  function makeMovable(box) {
    const figure = JSON.parse(box.dataset.figure);
    box.replaceChildren();
    const legend = add(box, "div", { class: "legend" });
    const name = `${figure.y.label} against ${figure.x.label}`;
    const plot = add(box, "svg", { class: "plot", width: "100%", role: "img", "aria-label": name });
    const label = add(box, "label");
    const reading = add(label, "span");
    const slider = add(label, "input", {
      type: "range",
      max: figure.frames.length - 1,
      value: figure.start,
      "aria-label": figure.parameter,
    });
    const note = add(box, "output");

    function update() {
      const frame = figure.frames[slider.value];
      reading.textContent = `${figure.parameter} = ${frame.value}`;
      slider.setAttribute("aria-valuetext", frame.value);
      note.textContent = frame.note;
      if (box.clientWidth) draw(plot, legend, figure, frame);
    }
    slider.addEventListener("input", update);
    // The column also changes width when the sidebar slides, after the window has stopped.
    new ResizeObserver(() => requestAnimationFrame(update)).observe(box);
    update();
  }

  document.addEventListener("DOMContentLoaded", () =>
    document.querySelectorAll(".movable").forEach(makeMovable),
  );
})();
