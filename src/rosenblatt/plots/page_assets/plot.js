// Draws one step. A plane is [...w, b], with w of length 1 or 0.

const EARLIER_LINES = 6,
  NUMBERED_POINTS = 20;
const STAR = range(0, 10).map((corner) => {
  const radius = corner % 2 ? 0.42 : 1,
    angle = (corner * Math.PI) / 5;
  return [radius * Math.sin(angle), -radius * Math.cos(angle)];
});

function marker(parent, sign, [x, y], r) {
  return sign > 0
    ? shape(parent, "circle", { class: "point positive", cx: x, cy: y, r })
    : shape(parent, "rect", {
        class: "point negative",
        x: x - 0.9 * r,
        y: y - 0.9 * r,
        width: 1.8 * r,
        height: 1.8 * r,
      });
}

const star = (parent, [x, y], size) =>
  shape(parent, "polygon", {
    class: "common",
    points: STAR,
    transform: `translate(${x} ${y}) scale(${size})`,
  });

function rowsIn(mask, count) {
  const bytes = atob(mask);
  return range(0, count).filter((row) => (bytes.charCodeAt(row >> 3) >> (row & 7)) & 1);
}

// The points and the view in two coordinates, and how to see a plane there as a line.
function flatten({ X, heights, view, axes }, plane) {
  if (heights) {
    const w = plane.slice(0, -1),
      b = plane.at(-1),
      exists = w.some(Boolean);
    const across = X.map((x) => (exists ? x.reduce((sum, v, j) => sum + v * w[j], b) : 0));
    const reach = 1.15 * across.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
    return {
      points: across.map((value, row) => [value, heights[row]]),
      view: { low: [-reach, view.low[1]], high: [reach, view.high[1]] },
      line: () => (exists ? [1, 0, 0] : [0, 0, b]),
    };
  }
  if (axes.length === 2) return { points: X, view, line: (same) => same };
  return {
    points: X.map(([x]) => [x, 0]),
    view: { low: [view.low[0], -1], high: [view.high[0], 1] },
    line: ([weight, bias]) => [weight, 0, bias],
  };
}

const turned = (parent, { x, y }, angle) =>
  shape(parent, "g", { transform: `translate(${x} ${y}) rotate(${angle})` });

function drawLine(parent, line, style) {
  if (!line?.visible) return;
  shape(turned(parent, line, line.angle), "line", { y1: -line.far, y2: line.far, ...style });
}

// Returns why no boundary can be seen, if none can.
function drawBoundary(parent, frame, line, bias, lift) {
  if (!line?.visible) {
    const side = (line ? line.away : bias) >= 0 ? "positive" : "negative";
    shape(parent, "rect", { class: `side ${side}`, width: frame.width, height: frame.height });
    return line ? say("The boundary is out of view") : say("w = 0: no boundary");
  }
  const { far } = line,
    half = { y: -far, width: 2 * far, height: 2 * far };
  const sides = turned(parent, line, line.angle);
  shape(sides, "rect", { class: "side positive", ...half });
  shape(sides, "rect", { class: "side negative", x: -2 * far, ...half });
  drawLine(parent, line, { class: "boundary" });
  const { em } = frame,
    arrow = turned(parent, { x: line.x, y: line.y - lift }, line.normal);
  const head = `l${-0.55 * em} ${-em / 4}v${em / 2}z`;
  shape(arrow, "path", { class: "normal", d: `M0 0H${3 * em}m0 0${head}` });
  const transform = `translate(${3.8 * em} 0) rotate(${-line.normal})`;
  shape(arrow, "text", { transform, y: 0.3 * em, "text-anchor": "middle" }, "w");
  return "";
}

function drawTheory(parent, frame, place, { svm, hulls }) {
  hulls?.forEach((corners, side) => {
    const points = corners.map(frame.pixel);
    shape(parent, "polygon", { class: `hull ${side ? "positive" : "negative"}`, points });
  });
  const [edge, middle] = svm?.map(place) ?? [];
  if (!middle) return;
  const { far } = middle,
    half = Math.min(Math.abs(edge.away - middle.away), 100 * far);
  const band = { class: "band", x: -half, y: -far, width: 2 * half, height: 2 * far };
  shape(turned(parent, middle, middle.angle), "rect", band);
  drawLine(parent, middle, { class: "svm" });
}

// Rows at one place share a label, and if their classes differ the circle lies within the square.
function drawPoints(parent, { em, width }, { X, signs }, pixels, radius, named) {
  const places = new Map();
  X.forEach((x, row) => {
    const key = x.join();
    if (!places.has(key)) places.set(key, []);
    places.get(key).push(row);
  });
  const marks = [];
  for (const rows of places.values()) {
    const mixed = new Set(rows.map((row) => signs[row])).size > 1,
      [x, y] = pixels[rows[0]];
    for (const row of rows.toSorted((a, b) => signs[a] - signs[b])) {
      const size = !mixed ? 1 : signs[row] > 0 ? 0.8 : 1.3;
      marks[row] = marker(parent, signs[row], pixels[row], radius * size);
    }
    const numbered = pixels.length <= NUMBERED_POINTS ? rows : rows.filter((row) => named.has(row));
    const count = rows.length > 1 && places.size <= 3 * NUMBERED_POINTS ? `×${rows.length}` : "";
    const text =
      numbered.length === rows.length && rows.length <= 5
        ? rows.map((row) => row + 1).join(", ")
        : count;
    if (!text) continue;
    const side = x + radius + em * (0.6 + 0.55 * text.length) > width ? -1 : 1;
    const place = { x: x + side * (radius + 0.7 * em), y: Math.max(em, y - radius - 0.6 * em) };
    shape(
      parent,
      "text",
      { class: "tick", ...place, "text-anchor": side > 0 ? "start" : "end" },
      text,
    );
  }
  return marks;
}

// Returns the frame, and each row's place and mark, for those who would point at them.
function drawStep(unit, number, withTheory, selected) {
  const svg = byId("plot"),
    step = unit.steps[number],
    count = unit.signs.length;
  // The pocket form's answer is not its last weights.
  const shown = (number === unit.updates && unit.pocket) || step;
  const { points, view, line } = flatten(unit, shown.plane),
    frame = frameOf(svg, view);
  const { em, width, height } = frame,
    place = (plane) => frame.place(line(plane));
  svg.replaceChildren();
  const axes = shape(svg, "g", { transform: `translate(${frame.left} ${frame.top})` });
  drawAxes(axes, frame, unit.axes.map(local));
  const inside = shape(axes, "svg", { width, height });

  const theory = withTheory ? unit.theory : {};
  drawTheory(inside, frame, place, theory);
  if (!unit.heights) {
    const past = unit.steps.slice(Math.max(0, number - EARLIER_LINES), number + (shown !== step));
    past.reverse().forEach(({ plane }, age) => {
      drawLine(inside, place(plane), { class: "earlier", "stroke-opacity": 0.55 * 0.65 ** age });
    });
    if (step.kept && shown === step) drawLine(inside, place(step.kept), { class: "kept" });
  }
  const notes = [],
    lift = unit.axes.length === 1 ? height / 3 : 0;
  if (shown !== step)
    notes.push(say("The line is the pocket's, from step {n}", { n: shown.number }));
  if (shown.plane.length) {
    notes.push(drawBoundary(inside, frame, place(shown.plane), shown.plane.at(-1), lift));
  }
  byId("note").replaceChildren(...notes.filter(Boolean).map((note) => element("div", note)));

  const pixels = points.map(frame.pixel),
    radius = em * clamp(3.8 / Math.sqrt(count), 0.17, 0.5);
  const circle = (row, r, style) => {
    if (pixels[row])
      shape(inside, "circle", { cx: pixels[row][0], cy: pixels[row][1], r, ...style });
  };
  for (const row of rowsIn(shown.left, count)) circle(row, 1.9 * radius, { class: "left" });
  const marks = drawPoints(inside, frame, unit, pixels, radius, new Set([step.row, selected]));
  const used = "row" in step ? [step.row] : rowsIn(unit.steps[number - 1]?.left ?? "", count);
  const few = used.length < 10;
  for (const row of shown.number === number ? used : []) {
    const ring = { class: "ring", "stroke-width": em * (few ? 0.14 : 0.05) };
    circle(row, 1.9 * radius + (few ? 0.2 * em : 0), ring);
  }
  circle(selected, 1.9 * radius + 0.55 * em, { class: "selected" });
  if (theory.common) star(inside, frame.pixel(theory.common), 0.75 * em);
  return { frame, pixels, marks };
}

function drawLegend(unit) {
  const entry = (text, draw) => {
    const icon = document.createElementNS(byId("plot").namespaceURI, "svg");
    icon.setAttribute("viewBox", "-10 -10 20 20");
    draw(icon);
    return element("span", icon, text);
  };
  const stroke = (name) => (icon) => shape(icon, "line", { class: name, x1: -10, x2: 10 });
  const disc = (name) => (icon) => shape(icon, "circle", { class: name, r: 8, "stroke-width": 2 });
  const band = (icon) => {
    shape(icon, "rect", { class: "band", x: -10, y: -6, width: 20, height: 12 });
    stroke("svm")(icon);
  };
  const entries = [
    ...unit.classes.map((name, side) => entry(name, (icon) => marker(icon, side, [0, 0], 7))),
    entry(say("still a mistake"), disc("left")),
    entry(say("used in this update"), disc("ring")),
    !unit.heights && entry(say("earlier boundaries"), stroke("earlier")),
    !unit.heights && unit.pocket && entry(say("in the pocket"), stroke("kept")),
    unit.theory.svm && entry(say("the SVM, with margin {margin}", unit.theory), band),
    unit.note && element("span", local(unit.note)),
    unit.theory.common && entry(say("a point in both hulls"), (icon) => star(icon, [0, 0], 10)),
  ];
  byId("legend").replaceChildren(...entries.filter(Boolean));
}
