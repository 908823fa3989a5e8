// The live page's fields and buttons.

const fields = [...byId("settings").elements];
const pointsText = (points) =>
  points.map(({ x, y }) => [...x, y > 0 ? "+1" : "-1"].join(", ")).join("\n");

// Python checks the numbers. A label that is neither +1 nor −1 is sent as 0, for it to refuse.
function readPoints(text) {
  const LABELS = new Map([
    ["1", 1],
    ["+1", 1],
    ["-1", -1],
    ["−1", -1],
    ["0", -1],
  ]);
  const lines = text.split("\n").map((line) => line.split(/[\s,，;()（）]+/).filter(Boolean));
  return lines
    .filter((items) => items.length)
    .map((items) => ({ x: items.slice(0, -1), y: LABELS.get(items.at(-1)) ?? 0 }));
}

function showSetup() {
  const { setup, gesture } = live;
  for (const field of fields) {
    if (field.type === "checkbox") field.checked = setup[field.name];
    else if (field !== gesture) field.value = setup[field.name];
  }
  if (gesture !== byId("points")) byId("points").value = pointsText(setup.points);
  byId("settings").order.disabled = setup.form === "batch";
  byId("settings").b0.disabled = !setup.fit_intercept;
  byId("undo").disabled = !live.past.length;
  byId("redo").disabled = !live.future.length;
}

function showPresets() {
  const names = [say("Presets"), ...record.presets.map(({ name }) => local(name))];
  byId("preset").replaceChildren(...names.map((name) => new Option(name)));
}

async function download(name) {
  try {
    const file = await post(`download/${name}`, { setup: live.setup, language: memory.language });
    const link = Object.assign(element("a"), { download: name });
    link.href = URL.createObjectURL(await file.blob());
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  } catch ({ message }) {
    byId("problem").textContent = message;
  }
}

listen("settings", "submit", (event) => event.preventDefault());
listen("settings", "input", ({ target }) => {
  const { name, type, checked, value } = target;
  // Rows that were clicked stay mistakes only while the arithmetic is the same.
  const clicked = ["notation", "form", "max_updates"].includes(name) ? live.setup.clicked : [];
  const gesture = type === "text" ? target : null;
  live.change({ [name]: type === "checkbox" ? checked : value, clicked }, gesture);
});
listen("points", "input", ({ target }) => {
  const points = readPoints(target.value),
    { names } = live.setup;
  const width = points[0]?.x.length || names.length;
  const numbered = range(1, width + 1).map((number) => `x${number}`);
  stepper.selected = null;
  live.change({ points, names: width === names.length ? names : numbered }, target);
});
listen("preset", "change", ({ target }) => {
  const { points, names, classes } = record.presets[target.selectedIndex - 1].setup;
  const w0 = names.length === live.setup.names.length ? live.setup.w0 : "";
  target.selectedIndex = 0;
  live.view = stepper.selected = null;
  live.change({ points, names, classes, w0 });
  if (live.fresh && canPlace()) setView(stepper.unit.fitted);
});
listen("undo", "click", () => live.travel(live.past, live.future));
listen("redo", "click", () => live.travel(live.future, live.past));
document.addEventListener("keydown", (event) => {
  if (event.key.toLowerCase() !== "z" || !(event.ctrlKey || event.metaKey) || isTyping(event))
    return;
  event.preventDefault();
  byId(event.shiftKey ? "redo" : "undo").click();
});
listen("downloads", "click", ({ target }) => target.value && download(target.value));
listen("language", "change", () => {
  live.wantedStep = stepper.current;
  showPresets();
});
listen("scroller", "scroll", () => live.catchUp());
document.addEventListener("shown", () => queueMicrotask(() => live.catchUp()));
document.addEventListener("changed", showSetup);

stepper.alwaysEnded = true;
showPresets();
showSetup();
stepper.load(pointsAlone(), 0);
live.view = memory.view ?? null; // The first run brings its own.
