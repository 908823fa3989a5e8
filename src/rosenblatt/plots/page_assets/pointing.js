// Editing the points in the plot, by mouse, touch or keyboard.

const REACH = { touch: 1.6, other: 1 }; // How near a press must be to a point, in font sizes.
const DRAG_PIXELS = 4,
  GRID_PIXELS = 12;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
let press = null,
  focusInPlot = false;

// Points can't be placed in a projection.
const canPlace = () => !stepper.unit.heights && stepper.unit.columns.length > 0;
const gridOf = (axis) =>
  10 ** Math.floor(Math.log10(stepper.drawn.frame.scale[axis] * 2 * GRID_PIXELS));

// `point`, moved to the round numbers nearest a place in the view.
function movedTo(point, place) {
  const x = [...point.x];
  stepper.unit.columns.forEach((column, axis) => {
    const grid = gridOf(axis);
    x[column] = String(Number((Math.round(place[axis] / grid) * grid).toPrecision(14)));
  });
  return { ...point, x };
}

function select(row) {
  stepper.selected = row;
  stepper.show(stepper.current, false);
}

function addPoint(pixel) {
  const { points, names } = live.setup,
    y = Number(document.querySelector("[name=adding]:checked").value);
  if (!canPlace()) return;
  const point = movedTo(
    { x: points[0]?.x ?? names.map(() => "0"), y },
    stepper.drawn.frame.point(pixel),
  );
  stepper.selected = points.length;
  live.change({ points: [...points, point] });
}

function editSelected(edit, gesture) {
  const { points } = live.setup,
    row = stepper.selected;
  if (points[row]) live.change({ points: points.toSpliced(row, 1, ...edit(points[row])) }, gesture);
}

function isMistake(row) {
  const { unit, current } = stepper,
    left = unit.steps[current]?.left ?? "";
  return live.fresh && live.setup.form !== "batch" && rowsIn(left, unit.signs.length).includes(row);
}

const EDITS = {
  add() {
    const { width, height } = stepper.drawn.frame;
    focusInPlot = true;
    addPoint([width / 2, height / 2]);
  },
  relabel: () => editSelected((point) => [{ ...point, y: -point.y }]),
  delete() {
    editSelected(() => []);
    select(null);
  },
  // The run so far is kept, and goes on by hand from the step that is shown.
  use() {
    if (!isMistake(stepper.selected)) return;
    const clicked = [...stepper.unit.rows.slice(0, stepper.current), stepper.selected];
    live.change({ order: "clicked", clicked });
    MOVES.last();
  },
};
const EDIT_KEYS = { a: "add", r: "relabel", delete: "delete", backspace: "delete", enter: "use" };
for (const [id, edit] of Object.entries(EDITS)) listen(id, "click", edit);

function pixelOf({ clientX, clientY }) {
  const box = byId("plot").getBoundingClientRect(),
    { left, top } = stepper.drawn.frame;
  return [clientX - box.left - left, clientY - box.top - top];
}

function withinFrame([x, y]) {
  const { width, height } = stepper.drawn.frame;
  return [clamp(x, GRID_PIXELS, width - GRID_PIXELS), clamp(y, GRID_PIXELS, height - GRID_PIXELS)];
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

// Of points at one place, a mistake comes first when mistakes are being clicked.
function rowAt(pixel, pointerType) {
  const { pixels, frame } = stepper.drawn,
    reach = frame.em * (REACH[pointerType] ?? REACH.other);
  const later = (row) => Number(live.setup.order === "clicked" && !isMistake(row));
  const near = range(0, pixels.length).filter((row) => distance(pixels[row], pixel) <= reach);
  const nearer = (a, b) => distance(pixels[a], pixel) - distance(pixels[b], pixel);
  return near.sort((a, b) => nearer(a, b) || later(a) - later(b) || b - a)[0] ?? null;
}

listen("plot", "pointerdown", (event) => {
  if (event.button || !event.isPrimary) return;
  const start = pixelOf(event),
    row = rowAt(start, event.pointerType);
  byId("plot").setPointerCapture(event.pointerId);
  press = { start, row, dragged: false };
  focusInPlot = true;
  select(row);
});
listen("plot", "mousedown", (event) => event.preventDefault()); // It would take the point's focus.

listen("plot", "pointermove", (event) => {
  if (!press || !event.isPrimary) return;
  const pixel = pixelOf(event);
  press.dragged ||= distance(pixel, press.start) > DRAG_PIXELS;
  if (!press.dragged || !canPlace()) return;
  editSelected((point) => [movedTo(point, stepper.drawn.frame.point(withinFrame(pixel)))], press);
});

listen("plot", "pointerup", () => {
  const { start, row, dragged } = press ?? { dragged: true };
  press = null;
  if (dragged) return;
  if (row === null && distance(start, withinFrame(start)) <= GRID_PIXELS)
    addPoint(withinFrame(start));
  else if (live.setup.order === "clicked") EDITS.use();
});
listen("plot", "pointercancel", () => (press = null));

listen("plot", "keydown", (event) => {
  const { key, shiftKey, ctrlKey, metaKey, altKey } = event,
    edit = EDIT_KEYS[key.toLowerCase()];
  if (ctrlKey || metaKey || altKey) return;
  if (key === "Escape") select(null);
  else if (edit) EDITS[edit]();
  else if (ARROWS[key] && stepper.selected !== null && canPlace()) {
    const from = stepper.unit.X[stepper.selected],
      size = shiftKey ? 10 : 1;
    const place = from.map((value, axis) => value + size * ARROWS[key][axis] * gridOf(axis));
    editSelected((point) => [movedTo(point, place)], `keys ${stepper.selected}`);
  } else return;
  event.preventDefault();
});

// Each drawing makes new marks, so the focus is carried over to them.
document.addEventListener("focusin", ({ target }) => {
  focusInPlot = byId("plot").contains(target);
  const row = stepper.drawn.marks.indexOf(target);
  if (row >= 0 && row !== stepper.selected) select(row);
});
document.addEventListener("pointerdown", ({ target }) => {
  if (target.isConnected && !byId("plot").contains(target)) focusInPlot = false;
});

document.addEventListener("shown", () => {
  const { marks } = stepper.drawn,
    { points, order } = live.setup,
    { selected } = stepper;
  marks.forEach((mark, row) => {
    mark.setAttribute("tabindex", 0);
    mark.setAttribute("role", "button");
    mark.ariaLabel = `${row + 1}: (${points[row]?.x.join(", ")}), ${points[row]?.y}`;
  });
  if (focusInPlot) (marks[selected] ?? byId("plot")).focus({ preventScroll: true });
  byId("relabel").disabled = byId("delete").disabled = !points[selected];
  byId("use").disabled = !isMistake(selected);
  byId("add").disabled = byId("zoom-out").disabled = byId("fit").disabled = !canPlace();
  if (order === "clicked")
    byId("hint").textContent = say("Click a mistake to make the next update.");
  else if (canPlace())
    byId("hint").textContent = say("Drag a point, or Tab to it and use the arrow keys.");
  else byId("hint").textContent = say("With more than two features, type the points below.");
});
byId("plot").setAttribute("tabindex", -1);

function setView(view) {
  live.view = memory.view = stepper.unit.view = view;
  stepper.show(stepper.current, false);
}

listen("fit", "click", () => setView(stepper.unit.fitted));
listen("zoom-out", "click", () => {
  const { low, high, equal } = live.view,
    more = (axis) => (high[axis] - low[axis]) / 2;
  const widened = (ends, sign) => ends.map((value, axis) => value + sign * more(axis));
  setView({ low: widened(low, -1), high: widened(high, 1), equal });
});
