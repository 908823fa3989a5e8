// The controls, the table and the arithmetic. Users' text only ever goes into textContent.

const byId = (id) => document.getElementById(id);
const units = JSON.parse(byId("record").textContent);
// Of a long table only the rows near the view exist, so any length scrolls smoothly.
const ROW_HEIGHT = 28, ROWS_DRAWN = 200;
let unit, current = 0, timer = null, firstDrawn = null;
const lastStep = () => unit.steps.length - 1;

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

const paragraph = (text) => element("p", text);
const tableRow = (cells, tag) => element("tr", ...cells.map((text) => element(tag, text)));

function block(content) {
  if (typeof content === "string") return paragraph(content);
  return element("table", ...content.map((cells, index) => tableRow(cells, index ? "td" : "th")));
}

function legendEntry(text, draw) {
  const icon = document.createElementNS(byId("plot").namespaceURI, "svg");
  icon.setAttribute("viewBox", "-10 -10 20 20");
  draw(icon);
  return element("span", icon, text);
}

function drawRows(around) {
  const body = byId("steps").tBodies[0], total = unit.steps.length;
  const wanted = Math.round(around / 50) * 50 - ROWS_DRAWN / 2;
  const first = Math.max(0, Math.min(wanted, total - ROWS_DRAWN));
  if (first !== firstDrawn) {
    firstDrawn = first;
    const rows = unit.steps.slice(first, first + ROWS_DRAWN).map(({ cells }, index) => {
      const row = tableRow(cells, "td");
      row.dataset.step = first + index;
      return row;
    });
    const gap = (count) => {
      const row = element("tr");
      row.style.height = `${count * ROW_HEIGHT}px`;
      return count ? [row] : [];
    };
    body.replaceChildren(...gap(first), ...rows, ...gap(total - first - rows.length));
  }
  body.querySelector("[aria-current]")?.removeAttribute("aria-current");
  body.querySelector(`[data-step="${current}"]`)?.setAttribute("aria-current", "step");
}

// Scrolls the table alone: scrollIntoView would move the whole page away from the plot.
function revealRow() {
  const scroller = byId("scroller"), top = current * ROW_HEIGHT;
  const least = top + 3 * ROW_HEIGHT - scroller.clientHeight;
  scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, least), top);
}

function show(number) {
  current = Math.max(0, Math.min(number, lastStep()));
  const ended = current === lastStep();
  byId("slider").value = current;
  byId("position").textContent = `Step ${current} of ${lastStep()}`;
  for (const id of ["first", "back"]) byId(id).setAttribute("aria-disabled", current === 0);
  for (const id of ["next", "last"]) byId(id).setAttribute("aria-disabled", ended);

  const ending = ended ? unit.outcome.map(paragraph) : [];
  for (const line of ending) line.className = "ending";
  byId("working").replaceChildren(...unit.steps[current].working.map(paragraph), ...ending);
  byId("note").textContent = [drawStep(byId("plot"), unit, current), unit.note].join(" ").trim();
  drawRows(current);
  revealRow();
  if (ended) pause();
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function togglePlay() {
  if (timer) return pause();
  byId("play").textContent = "Pause";
  timer = setInterval(() => show(current + 1), Math.max(60, Math.min(900, 20000 / lastStep())));
  show(current === lastStep() ? 0 : current + 1);
}

function go(number) {
  pause();
  show(number);
}

function chooseUnit(index) {
  unit = units[index];
  firstDrawn = null;
  byId("slider").max = lastStep();
  byId("steps").tHead.replaceChildren(tableRow(unit.header, "th"));
  byId("summary").replaceChildren(...unit.preamble.map(block));
  const line = (icon) => shape(icon, "line", { class: "earlier", x1: -10, x2: 10, opacity: 0.6 });
  const ring = (icon) => shape(icon, "circle", { class: "ring", r: 8, "stroke-width": 2 });
  byId("legend").replaceChildren(
    ...unit.classes.map((name, side) => legendEntry(name, (icon) => marker(icon, side, 0, 0, 7))),
    legendEntry("mistake behind this update", ring),
    ...(unit.heights ? [] : [legendEntry("earlier boundaries", line)]),
  );
  go(0);
}

const moves = {
  first: () => go(0),
  back: () => go(current - 1),
  play: togglePlay,
  next: () => go(current + 1),
  last: () => go(lastStep()),
};
const keys = { Home: "first", ArrowLeft: "back", " ": "play", ArrowRight: "next", End: "last" };
for (const [id, move] of Object.entries(moves)) byId(id).addEventListener("click", move);

document.addEventListener("keydown", (event) => {
  const { key, target, altKey, ctrlKey, metaKey } = event;
  if (!keys[key] || altKey || ctrlKey || metaKey) return;
  if (key === " " && target.matches("button, select")) return; // Space already works these.
  event.preventDefault();
  moves[keys[key]]();
});
byId("slider").addEventListener("input", ({ target }) => go(Number(target.value)));
byId("steps").addEventListener("click", ({ target }) => {
  const row = target.closest("[data-step]");
  if (row) go(Number(row.dataset.step));
});
byId("scroller").addEventListener("scroll", ({ target }) => drawRows(target.scrollTop / ROW_HEIGHT));
byId("unit").addEventListener("change", ({ target }) => chooseUnit(target.selectedIndex));

byId("unit").append(...units.map(({ name }) => element("option", name)));
byId("unit-choice").hidden = units.length === 1;
chooseUnit(0);
