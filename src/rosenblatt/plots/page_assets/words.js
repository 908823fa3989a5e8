"use strict";
// Text, in the reader's language. Users' text only ever goes into text nodes.

const byId = (id) => document.getElementById(id);
const record = JSON.parse(byId("record").textContent);

// What this tab knew of this very page before a reload. A browser may forbid keeping anything.
const memory = { language: record.language, unit: 0, speed: "1" };
const memoryKey = byId("record").dataset.hash;
try {
  Object.assign(memory, JSON.parse(sessionStorage.getItem(memoryKey)));
  addEventListener("pagehide", () => sessionStorage.setItem(memoryKey, JSON.stringify(memory)));
} catch {}

// Python gives one value for all languages, or a value for each.
const local = (value) => value?.[memory.language] ?? value;

function say(message, fields = {}) {
  return local(record.words[message]).replace(/{(\w+)}/g, (_, name) => fields[name]);
}

function translatePage() {
  document.documentElement.lang = memory.language === "zh" ? "zh-Hans" : memory.language;
  for (const node of document.querySelectorAll("[data-say], [data-title], [data-label]")) {
    const { say: text, title, label } = node.dataset;
    if (text) node.textContent = say(text);
    if (title ?? label) node.title = say(title ?? label);
    if (label) node.setAttribute("aria-label", say(label));
  }
}

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

const tableRow = (cells, tag) => element("tr", ...cells.map((text) => element(tag, local(text))));

// Blocks are paragraphs, or tables whose first row is the header.
function writeBlocks(id, blocks) {
  const write = (block) =>
    typeof block === "string"
      ? element("p", block)
      : element("table", ...block.map((cells, index) => tableRow(cells, index ? "td" : "th")));
  byId(id).replaceChildren(...blocks.map(local).map(write));
}

// A text's width, in font sizes. All digits are as wide as 0, so few texts need measuring.
const ruler = element("canvas").getContext("2d"),
  measured = new Map();
ruler.font = `100px ${getComputedStyle(document.body).fontFamily}`;

function widthOf(text) {
  const key = text.replace(/\d/g, "0");
  if (!measured.has(key)) measured.set(key, ruler.measureText(key).width / 100);
  return measured.get(key);
}

const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
const range = (first, end) => Array.from({ length: end - first }, (_, index) => first + index);
