// The step table. Only the rows near the view exist, so any length scrolls smoothly.

const stepTable = {
  SPARE_ROWS: 10,
  WIDEST: 9, // A column's limit and the gap before it, in font sizes.
  GAP: 0.55,
  box: byId("scroller"),
  head: byId("steps").tHead,
  body: byId("steps").tBodies[0],
  unit: null,
  current: 0,
  widths: [],
  rowHeight: 1,

  // Every line is laid out by itself, so each column's width is fixed beforehand.
  load(unit) {
    const names = unit.header.map(local),
      widest = names.map(() => 0);
    const widen = (text, at) => (widest[at] = Math.max(widest[at], widthOf(text)));
    unit.steps.forEach(({ cells }) => cells.forEach(widen));
    widen(String(unit.updates), 0);
    // A long name takes up to three lines, and breaks between its words if it can.
    const words = names.map((name) => name.split(/(?<=[_ ])/));
    words.forEach((parts, at) => parts.forEach((word) => widen(word, at)));
    this.widths = widest.map((width, at) => {
      return Math.min(Math.max(width, widthOf(names[at]) / 2.5), this.WIDEST) + this.GAP;
    });
    byId("steps").style.setProperty(
      "--total",
      this.widths.reduce((sum, w) => sum + w, this.GAP),
    );
    const header = this.line(names, "th");
    words.forEach((parts, at) => {
      header.cells[at].replaceChildren(...parts.flatMap((word) => [word, element("wbr")]));
      header.cells[at].title = names[at];
    });
    this.head.replaceChildren(header);
    this.unit = unit;
    const sample = this.body.appendChild(
      this.line(
        names.map(() => ""),
        "td",
      ),
    );
    this.rowHeight = sample.getBoundingClientRect().height;
    this.body.style.height = `${(unit.updates + 1) * this.rowHeight}px`;
    this.body.replaceChildren();
    this.draw();
  },

  line(cells, tag) {
    const row = tableRow(cells, tag);
    this.widths.forEach((width, at) => row.cells[at].style.setProperty("--width", width));
    return row;
  },

  inView() {
    const first = Math.floor(this.box.scrollTop / this.rowHeight),
      end = this.unit.updates + 1;
    const count = Math.ceil(this.box.clientHeight / this.rowHeight);
    return range(Math.min(first, end - 1), Math.min(first + count, end));
  },

  draw() {
    const { unit, body, SPARE_ROWS } = this,
      seen = this.inView();
    const first = Math.max(0, seen[0] - SPARE_ROWS);
    const end = Math.min(seen[0] + seen.length + SPARE_ROWS, unit.updates + 1);
    // Rows that stay are left in place, so that a press on one still ends as a click.
    const drawn = new Map([...body.rows].map((row) => [Number(row.dataset.step), row]));
    for (const [number, row] of drawn) if (number < first || number >= end) row.remove();
    let previous = null;
    for (const number of range(first, end)) {
      const cells = unit.steps[number]?.cells ?? this.widths.map((_, at) => (at ? "" : number));
      const row = drawn.get(number) ?? this.line(cells, "td");
      if (!row.isConnected) previous ? previous.after(row) : body.prepend(row);
      row.dataset.step = number;
      row.ariaCurrent = number === this.current ? "step" : null;
      previous = row;
    }
    body.style.paddingTop = `${first * this.rowHeight}px`;
  },

  // Scrolls the table alone: scrollIntoView would move the whole page.
  reveal(number) {
    const { box, rowHeight } = this,
      top = number * rowHeight;
    const least = top + 2 * rowHeight + this.head.offsetHeight - box.clientHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, least), top);
  },
};
