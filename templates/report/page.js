"use strict";
// What every report needs. Users' text only ever enters the page through `make`, as text nodes.

function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** As `percent` in model/chances.py writes it. */
function percent(chance, digits = 2) {
  const rounded = +(100 * chance).toPrecision(digits);
  if (rounded === 100 && chance < 1 - 1e-12) return `>${+(100 - 10 ** (2 - digits)).toPrecision(digits)}%`;
  return `${String(rounded).replace(/e-(\d)$/, "e-0$1")}%`;
}

/** A table too wide for its place is stacked, each cell beside its heading, so none is cut off. */
function fitTables(within = document) {
  const tables = [...within.querySelectorAll("table")].filter((table) => table.tHead);
  for (const table of tables) table.classList.remove("stacked");
  const isTooWide = (table) => table.offsetWidth > table.parentElement.clientWidth + 1;
  for (const table of tables.filter(isTooWide)) {
    const labels = [...table.tHead.rows[0].cells].flatMap((cell) => Array(cell.colSpan).fill(cell.textContent));
    for (const row of table.tBodies[0].rows) {
      for (const cell of row.cells) cell.dataset.label = labels[cell.cellIndex] ?? "";
    }
    table.classList.add("stacked");
  }
}

fitTables();
addEventListener("resize", () => fitTables());
addEventListener("toggle", (event) => fitTables(event.target), true);
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
});

