// The plot's frame: the map from coordinates to pixels, the ticks and the axes' names.

const MARGIN = { left: 4, right: 1, top: 0.5, bottom: 2.9 }; // In the plot's font size.

function shape(parent, tag, attributes, text = "") {
  const node = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// Fills the SVG with the view. If its axes share a scale, one of them shows more than was asked.
function frameOf(svg, { low, high, equal }) {
  const em = parseFloat(getComputedStyle(svg).fontSize),
    box = svg.getBoundingClientRect();
  const left = MARGIN.left * em,
    top = MARGIN.top * em;
  const width = Math.max(em, box.width - left - MARGIN.right * em);
  const height = Math.max(em, box.height - top - MARGIN.bottom * em);
  const middle = [0, 1].map((axis) => low[axis] / 2 + high[axis] / 2);
  let scale = [(high[0] - low[0]) / width, (high[1] - low[1]) / height]; // Coordinates a pixel.
  if (equal) scale = scale.map(() => Math.max(...scale));

  const pixel = ([x, y]) => [
    width / 2 + (x - middle[0]) / scale[0],
    height / 2 - (y - middle[1]) / scale[1],
  ];
  const point = ([x, y]) => [
    middle[0] + (x - width / 2) * scale[0],
    middle[1] - (y - height / 2) * scale[1],
  ];

  // A line as its point nearest the middle, the angle of its positive side, the angle of w, and how
  // far it must reach each way.
  function place([w1, w2, b]) {
    if (!w1 && !w2) return null;
    const slope = [w1 * scale[0], -w2 * scale[1]],
      size = Math.hypot(...slope);
    const [nx, ny] = slope.map((value) => value / size);
    const away = (w1 * middle[0] + w2 * middle[1] + b) / size;
    const visible = Math.abs(away) <= (Math.abs(nx) * width + Math.abs(ny) * height) / 2;
    const degrees = (y, x) => (Math.atan2(y, x) * 180) / Math.PI;
    return {
      visible,
      away,
      x: width / 2 - away * nx,
      y: height / 2 - away * ny,
      angle: degrees(ny, nx),
      normal: degrees(-w2 / scale[1], w1 / scale[0]),
      far: Math.hypot(width, height) / 2,
    };
  }
  return { em, left, top, width, height, scale, pixel, point, place };
}

// Up to about `most` round values between low and high, fewer when they are long to write.
function ticks(low, high, most) {
  const rough = (high - low) / most,
    power = 10 ** Math.floor(Math.log10(rough));
  const gap = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const values = range(0, Math.ceil(most) + 1)
    .map((index) => Number(((Math.ceil(low / gap) + index) * gap).toPrecision(14)))
    .filter((value) => value <= high);
  return values.some((value) => tickText(value).length > 7)
    ? values.filter((_, index) => index % 2 === 0)
    : values;
}

function tickText(value) {
  const forms = [String(value), value.toExponential()];
  return forms[Number(forms[0].length > 6 && forms[1].length < forms[0].length)].replace(/^-/, "−");
}

// A name that is too long loses its middle, since names often differ only at their ends.
function drawName(parent, name, room, transform) {
  const parts = [...name],
    kept = Math.floor((parts.length * room) / widthOf(name) / 2) - 1;
  const text =
    widthOf(name) <= room ? name : [...parts.slice(0, kept), "…", ...parts.slice(-kept)].join("");
  shape(shape(parent, "text", { transform, "text-anchor": "middle" }, text), "title", {}, name);
}

function drawAxes(parent, frame, names) {
  const { em, width, height, pixel, point } = frame;
  const low = point([0, height]),
    high = point([width, 0]);
  const tick = (value, place) =>
    shape(parent, "text", { class: "tick", ...place }, tickText(value));
  for (const value of ticks(low[0], high[0], Math.max(4, width / em / 4))) {
    const [x] = pixel([value, 0]);
    shape(parent, "path", { class: "grid", d: `M${x} 0V${height}` });
    tick(value, { x, y: height + 1.2 * em, "text-anchor": "middle" });
  }
  drawName(parent, names[0], width / em, `translate(${width / 2} ${height + 2.5 * em})`);
  shape(parent, "rect", { class: "frame", width, height });
  if (names.length === 1) {
    shape(parent, "path", { class: "frame", d: `M0 ${height / 2}H${width}` });
    return;
  }
  for (const value of ticks(low[1], high[1], Math.max(4, height / em / 4))) {
    const [, y] = pixel([0, value]),
      long = tickText(value).length > 4;
    const squeeze = long ? { textLength: 2.5 * em, lengthAdjust: "spacingAndGlyphs" } : {};
    shape(parent, "path", { class: "grid", d: `M0 ${y}H${width}` });
    tick(value, { x: -0.3 * em, y: y + 0.3 * em, "text-anchor": "end", ...squeeze });
  }
  drawName(
    parent,
    names[1],
    (height + 2 * em) / em,
    `translate(${-3.1 * em} ${height / 2}) rotate(-90)`,
  );
}
