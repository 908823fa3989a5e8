"use strict";
// Draws one step. A plane is [...w, b], with w of length 1 or 0.

const MARGIN = { left: 68, right: 14, top: 10, bottom: 50 };
const FRAME_WIDTH = 440, EARLIER_LINES = 6, FAR = 2000;

function shape(parent, tag, attributes, text = "") {
  const node = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function marker(parent, sign, x, y, r) {
  return sign > 0
    ? shape(parent, "circle", { class: "point positive", cx: x, cy: y, r })
    : shape(parent, "rect", {
        class: "point negative", x: x - 0.9 * r, y: y - 0.9 * r, width: 1.8 * r, height: 1.8 * r,
      });
}

// Round values between low and high, fewer when they are long to write.
function ticks(low, high) {
  const rough = (high - low) / 7, power = 10 ** Math.floor(Math.log10(rough));
  const gap = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const values = Array.from({ length: 9 }, (_, index) => (Math.ceil(low / gap) + index) * gap)
    .filter((value) => value <= high)
    .map((value) => Number(value.toPrecision(14)));
  return values.some((value) => tickText(value).length > 7)
    ? values.filter((_, index) => index % 2 === 0)
    : values;
}

function tickText(value) {
  const forms = [String(value), value.toExponential()];
  return forms[Number(forms[0].length > 6 && forms[1].length < forms[0].length)].replace(/^-/, "−");
}

// The points, lines and limits of a step, in two coordinates.
function flatten(unit, number) {
  const plane = unit.planes[number], w = plane.slice(0, -1), b = plane.at(-1);
  if (unit.heights) {
    const exists = w.some(Boolean);
    const across = unit.X.map((x) => (exists ? x.reduce((sum, v, j) => sum + v * w[j], b) : 0));
    const reach = 1.15 * across.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
    return {
      points: across.map((value, row) => [value, unit.heights[row]]),
      lines: [exists ? [1, 0, 0] : [0, 0, b]],
      low: [-reach, unit.low[1]], high: [reach, unit.high[1]],
    };
  }
  const lines = unit.planes.slice(Math.max(0, number - EARLIER_LINES), number + 1);
  if (w.length === 2) return { points: unit.X, lines, low: unit.low, high: unit.high };
  return {
    points: unit.X.map(([x]) => [x, 0]),
    lines: lines.map(([weight, bias]) => [weight, 0, bias]),
    low: [unit.low[0], -1], high: [unit.high[0], 1],
  };
}

// The map from coordinates to pixels.
function viewOf(unit, low, high) {
  const span = [high[0] - low[0], high[1] - low[1]], width = FRAME_WIDTH;
  const height = width * (unit.equal ? span[1] / span[0] : unit.axes.length === 1 ? 0.4 : 0.85);
  const pixel = ([x, y]) => [((x - low[0]) / span[0]) * width, ((high[1] - y) / span[1]) * height];

  // A line as its point nearest the middle, the angle of its positive side, and the angle of w.
  function place([w1, w2, b]) {
    if (!w1 && !w2) return null;
    const slope = [(w1 * span[0]) / width, (-w2 * span[1]) / height], size = Math.hypot(...slope);
    const [nx, ny] = slope.map((value) => value / size);
    const away = (w1 * (low[0] + span[0] / 2) + w2 * (low[1] + span[1] / 2) + b) / size;
    const visible = Math.abs(away) <= (Math.abs(nx) * width + Math.abs(ny) * height) / 2;
    const degrees = (y, x) => (Math.atan2(y, x) * 180) / Math.PI;
    return {
      visible, away, x: width / 2 - away * nx, y: height / 2 - away * ny, angle: degrees(ny, nx),
      normal: degrees((-w2 * height) / span[1], (w1 * width) / span[0]),
    };
  }
  const lift = unit.axes.length === 1 ? height / 3 : 0; // Keeps the arrow off a number line.
  return { low, high, width, height, pixel, place, lift };
}

function drawAxes(svg, view, names) {
  const { low, high, width, height, pixel } = view;
  for (const value of ticks(low[0], high[0])) {
    const [x] = pixel([value, 0]);
    shape(svg, "path", { class: "grid", d: `M${x} 0V${height}` });
    shape(svg, "text", { class: "tick", x, y: height + 19, "text-anchor": "middle" }, tickText(value));
  }
  shape(svg, "text", { x: width / 2, y: height + 42, "text-anchor": "middle" }, names[0]);
  if (names.length === 1) shape(svg, "path", { class: "frame", d: `M0 ${height / 2}H${width}` });
  else {
    for (const value of ticks(low[1], high[1])) {
      const [, y] = pixel([0, value]), text = tickText(value);
      const squeeze = text.length > 6 ? { textLength: 46, lengthAdjust: "spacingAndGlyphs" } : {};
      shape(svg, "path", { class: "grid", d: `M0 ${y}H${width}` });
      shape(svg, "text", { class: "tick", x: -6, y: y + 4, "text-anchor": "end", ...squeeze }, text);
    }
    const transform = `translate(-54 ${height / 2}) rotate(-90)`;
    shape(svg, "text", { transform, "text-anchor": "middle" }, names[1]);
  }
  shape(svg, "rect", { class: "frame", width, height });
}

// Returns why no boundary can be seen, if none can.
function drawLines(frame, view, lines) {
  const turned = ({ x, y }, angle) =>
    shape(frame, "g", { transform: `translate(${x} ${y}) rotate(${angle})` });
  const upright = { y1: -FAR, y2: FAR };
  const [line, ...earlier] = lines.map(view.place).reverse();
  earlier.forEach((past, age) => {
    if (!past?.visible) return;
    shape(turned(past, past.angle), "line", { class: "earlier", opacity: 0.55 * 0.65 ** age, ...upright });
  });
  if (!line?.visible) {
    const side = (line ? line.away : lines.at(-1)[2]) >= 0 ? "positive" : "negative";
    shape(frame, "rect", { class: `side ${side}`, width: view.width, height: view.height });
    return line ? "The boundary is out of view." : "w = 0, so there is no boundary.";
  }
  const group = turned(line, line.angle), half = { y: -FAR, width: FAR, height: 2 * FAR };
  shape(group, "rect", { class: "side positive", ...half });
  shape(group, "rect", { class: "side negative", x: -FAR, ...half });
  shape(group, "line", { class: "boundary", ...upright });
  const arrow = turned({ x: line.x, y: line.y - view.lift }, line.normal);
  shape(arrow, "path", { class: "normal", d: "M0 0H46l-8 -3.5v7l8 -3.5" });
  const transform = `translate(58 0) rotate(${-line.normal})`;
  shape(arrow, "text", { transform, y: 4, "text-anchor": "middle" }, "w");
  return "";
}

// One row, or a batch's rows as a mask of bits.
function ringedRows(ringed, rows) {
  if (typeof ringed === "number") return [ringed];
  const bytes = atob(ringed);
  return [...Array(rows).keys()].filter((row) => (bytes.charCodeAt(row >> 3) >> (row & 7)) & 1);
}

function drawStep(svg, unit, number) {
  const { points, lines, low, high } = flatten(unit, number), view = viewOf(unit, low, high);
  const { left, right, top, bottom } = MARGIN;
  svg.replaceChildren();
  svg.setAttribute("viewBox", [-left, -top, view.width + left + right, view.height + top + bottom]);
  drawAxes(svg, view, unit.axes);
  const frame = shape(svg, "svg", { width: view.width, height: view.height });
  const remark = drawLines(frame, view, lines);

  const radius = Math.max(2.5, Math.min(7, 55 / Math.sqrt(points.length)));
  points.forEach((point, row) => {
    const [x, y] = view.pixel(point);
    marker(frame, unit.signs[row], x, y, radius);
    if (points.length <= 20) shape(frame, "text", { class: "tick", x: x + 12, y: y - 11 }, row + 1);
  });
  const rows = ringedRows(unit.steps[number].ringed, points.length), few = rows.length < 10;
  for (const row of rows) {
    const [cx, cy] = view.pixel(points[row]);
    const size = { r: radius + (few ? 6 : 2), "stroke-width": few ? 2.5 : 1 };
    shape(frame, "circle", { class: "ring", cx, cy, ...size });
  }
  return remark;
}
