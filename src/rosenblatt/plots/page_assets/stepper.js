// Moving through a unit's steps. It fires "shown" on the document after each one.

const stepper = {
  unit: null,
  current: 0,
  timer: null,
  alwaysEnded: false, // Whether the outcome and the theory show at every step.
  selected: null,
  drawn: null,

  load(unit, number) {
    this.unit = unit;
    this.current = clamp(number, 0, unit.updates);
    this.layOut();
  },

  // Sizes each part for its largest step, so that stepping moves nothing under the pointer.
  layOut() {
    const { unit } = this,
      working = byId("working"),
      position = byId("position");
    writeBlocks("summary", unit.preamble);
    writeBlocks("outcome", unit.outcome);
    writeBlocks("gram", unit.gram);
    drawLegend(unit);
    byId("slider").max = unit.updates;
    position.style.minWidth = working.style.height = "";
    position.textContent = this.positionText(unit.updates);
    position.style.minWidth = `${position.offsetWidth + 1}px`;
    const size = (step) => step.working.reduce((sum, line) => sum + 40 + local(line).length, 0);
    const largest = unit.steps.filter(Boolean).map((step) => [size(step), step]);
    const heights = largest
      .sort(([a], [b]) => b - a)
      .slice(0, 3)
      .map(([, step]) => {
        writeBlocks("working", step.working);
        return working.offsetHeight;
      });
    working.style.height = `${Math.max(...heights) + 1}px`;
    stepTable.load(unit);
    this.show(this.current);
  },

  // More of the unit's steps have arrived.
  refresh() {
    stepTable.load(this.unit);
    this.show(this.current, false);
  },

  positionText(step) {
    return say("Step {step} of {steps}", { step, steps: this.unit.updates });
  },

  show(number, reveal = true) {
    const { unit } = this,
      current = clamp(number, 0, unit.updates),
      ended = current === unit.updates;
    this.current = stepTable.current = memory.step = byId("slider").value = current;
    byId("position").textContent = this.positionText(current);
    for (const id of ["first", "back"]) byId(id).ariaDisabled = current === 0;
    for (const id of ["next", "last"]) byId(id).ariaDisabled = ended;
    document.body.classList.toggle("ended", ended || this.alwaysEnded);
    if (ended) this.pause();
    byId("play").textContent = this.timer ? say("Pause") : say("Play");
    if (reveal) stepTable.reveal(current);
    stepTable.draw();
    const step = unit.steps[current]; // On the live page it may be on its way.
    if (step) {
      writeBlocks("working", step.working);
      markGram(step);
      this.drawn = drawStep(unit, current, ended || this.alwaysEnded, this.selected);
    }
    document.dispatchEvent(new Event("shown"));
  },

  go(number, reveal) {
    this.pause();
    this.show(number, reveal);
  },

  pause() {
    clearTimeout(this.timer);
    this.timer = null;
  },

  playFrom(number) {
    const wait = clamp(20000 / this.unit.updates, 60, 900) / memory.speed;
    this.timer = setTimeout(() => this.playFrom(this.current + 1), wait);
    this.show(number);
  },

  togglePlay() {
    if (this.timer) this.go(this.current);
    else this.playFrom(this.current === this.unit.updates ? 0 : this.current + 1);
  },
};

// The row of the mistake, and in it the entries that its score is summed from.
function markGram({ row, summed = [] }) {
  byId("gram")
    .querySelectorAll("tr")
    .forEach((line, at) => {
      line.ariaCurrent = at - 1 === row ? "true" : null;
      [...line.cells].forEach((cell, column) => {
        cell.classList.toggle("in-use", at - 1 === row && summed.includes(column - 1));
      });
    });
}

const listen = (id, event, act) => byId(id).addEventListener(event, act);
const MOVES = {
  first: () => stepper.go(0),
  back: () => stepper.go(stepper.current - 1),
  play: () => stepper.togglePlay(),
  next: () => stepper.go(stepper.current + 1),
  last: () => stepper.go(stepper.unit.updates),
};
const KEYS = { Home: "first", ArrowLeft: "back", " ": "play", ArrowRight: "next", End: "last" };
const isTyping = ({ target }) => target.matches("textarea, input[type=text]");
for (const [id, move] of Object.entries(MOVES)) listen(id, "click", move);

document.addEventListener("keydown", (event) => {
  const { key, target, altKey, ctrlKey, metaKey, defaultPrevented } = event;
  if (!KEYS[key] || altKey || ctrlKey || metaKey || defaultPrevented || isTyping(event)) return;
  // Space plays even after a click on Next, but other controls need it for themselves.
  if (key === " " && target.matches("select, :is(button, input, summary):not(nav *)")) return;
  event.preventDefault();
  MOVES[KEYS[key]]();
});
listen("slider", "input", ({ target }) => stepper.go(Number(target.value)));
listen("steps", "click", ({ target }) => {
  const row = target.closest("[data-step]");
  if (row) stepper.go(Number(row.dataset.step), false);
});
listen("scroller", "scroll", () => stepTable.draw());
listen("speed", "change", ({ target }) => (memory.speed = target.value));
listen("language", "change", ({ target }) => {
  memory.language = target.value;
  translatePage();
  stepper.layOut();
});
addEventListener("resize", () => stepper.layOut());

const languages = Object.entries(record.languages).map(([code, name]) => new Option(name, code));
byId("language").append(...languages);
byId("language").value = memory.language;
byId("speed").value = memory.speed;
translatePage();
