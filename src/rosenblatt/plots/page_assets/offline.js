// The page of a finished run, which holds every step of every unit.

function showLayer() {
  writeBlocks("layer", record.layer);
  const row = byId("layer").querySelectorAll("tr")[memory.unit + 1];
  if (row) row.ariaCurrent = "true";
}

function chooseUnit(index, step) {
  memory.unit = byId("unit").selectedIndex = index;
  showLayer();
  stepper.pause();
  stepper.load(record.units[index], step);
}

listen("unit", "change", ({ target }) => chooseUnit(target.selectedIndex, 0));
listen("language", "change", showLayer);
byId("unit").append(...record.units.map(({ name }) => new Option(name)));
byId("unit-choice").hidden = record.units.length === 1;
chooseUnit(memory.unit, memory.step ?? 0);
