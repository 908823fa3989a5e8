// The live page's setup, its history, and asking Python for the run that follows from it.

const UNDO_STEPS = 200;

const live = {
  setup: memory.setup ?? record.presets[0].setup,
  view: memory.view ?? null, // It holds still while points are moved about in it.
  past: [],
  future: [],
  gesture: null,
  answered: null, // The setup and language that the shown run belongs to.
  busy: false,
  wantedStep: memory.step ?? null, // Where to be when the next run arrives; null is its end.

  // Changes made with the same `gesture` in a row, such as one drag, are undone together.
  change(changes, gesture = null) {
    const setup = { ...this.setup, clicked: [], ...changes };
    if (JSON.stringify(setup) === JSON.stringify(this.setup)) return;
    if (gesture === null || gesture !== this.gesture) {
      this.past = [...this.past.slice(1 - UNDO_STEPS), this.setup];
    }
    this.future = [];
    this.adopt(setup, gesture);
  },

  travel(from, to) {
    if (!from.length) return;
    to.push(this.setup);
    stepper.selected = null;
    this.adopt(from.pop(), null);
  },

  adopt(setup, gesture) {
    Object.assign(this, { setup, gesture, wantedStep: null });
    memory.setup = setup;
    this.catchUp();
    document.dispatchEvent(new Event("changed"));
    // The points follow the hand at once, and the run when it comes.
    Object.assign(stepper.unit, typedPoints(stepper.unit));
    stepper.go(stepper.current, false);
  },

  get fresh() {
    return this.answered?.setup === this.setup && this.answered.language === memory.language;
  },

  // One request at a time, so that a quick drag skips the places that it has already left.
  async catchUp() {
    if (this.busy) return;
    const around = this.fresh ? missingStep() : this.wantedStep,
      isNew = !this.fresh;
    if (!isNew && around === undefined) return;
    const asked = { setup: this.setup, language: memory.language };
    this.busy = true;
    document.body.ariaBusy = true;
    try {
      const { unit, steps } = await (await post("run", { ...asked, around })).json();
      const shown = isNew ? this.framed({ ...unit, steps: [] }) : stepper.unit;
      for (const step of steps) shown.steps[step.number] = step;
      byId("problem").textContent = "";
      if (isNew) stepper.load(shown, around ?? unit.updates);
      else stepper.refresh();
    } catch ({ message }) {
      byId("problem").textContent = message;
      stepper.load(pointsAlone(), 0);
    }
    Object.assign(this, { busy: false, answered: asked });
    if (this.fresh) this.wantedStep = null;
    document.body.ariaBusy = false;
    document.dispatchEvent(new Event("shown"));
  },

  framed(unit) {
    if (unit.heights) return unit;
    if (this.view?.low.length !== unit.axes.length || !unit.X.every(isInView))
      this.view = unit.view;
    memory.view = this.view;
    return { ...unit, fitted: unit.view, view: this.view, ...typedPoints(unit) };
  },
};

async function post(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, { ...request, body: JSON.stringify(body) }).catch(() => {
    throw new Error(say("No answer. Is `rosenblatt play` still running?"));
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

// Only the steps near the one shown are fetched with a run.
function missingStep() {
  const { unit, current } = stepper,
    isMissing = (number) => !unit.steps[number];
  const drawn = range(Math.max(0, current - EARLIER_LINES), current + 1);
  return drawn.some(isMissing) ? current : stepTable.inView().find(isMissing);
}

function isInView(point) {
  const { frame } = stepper.drawn,
    { low, high } = live.view;
  // The frame may show more than the view that it was asked for.
  const corners =
    stepper.unit.view === live.view
      ? [frame.point([-1, frame.height + 1]), frame.point([frame.width + 1, -1])]
      : [low, high];
  return point.every((value, axis) => corners[0][axis] <= value && value <= corners[1][axis]);
}

const toNumber = (text) =>
  text
    .replace("−", "-")
    .split("/")
    .map(Number)
    .reduce((a, b) => a / b);

// The setup's points as `unit` would draw them, if it can without Python's help.
function typedPoints(unit) {
  const { points } = live.setup;
  const X = points.map(({ x }) => unit.columns.map((column) => toNumber(x[column] ?? "?")));
  const drawable = !unit.heights && X.flat().every((value) => Math.abs(value) < 1e100);
  return drawable ? { X, signs: points.map(({ y }) => y) } : {};
}

// What is shown while there is no run, such as when every point is of one class.
function pointsAlone() {
  const axes = live.setup.names.slice(0, 2),
    flat = live.setup.names.length <= 2;
  if (live.view?.low.length !== axes.length) {
    live.view = { low: axes.map(() => -1), high: axes.map(() => 5), equal: axes.length === 2 };
  }
  const unit = {
    axes,
    view: live.view,
    fitted: live.view,
    columns: flat ? range(0, axes.length) : [],
    X: [],
    signs: [],
    classes: ["−1", "+1"],
    theory: {},
    updates: 0,
    rows: [],
    header: [""],
    preamble: [],
    outcome: [],
    gram: [],
    steps: [{ number: 0, plane: [], left: "", cells: [""], working: [] }],
  };
  return flat ? { ...unit, ...typedPoints(unit) } : unit;
}
