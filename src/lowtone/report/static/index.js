"use strict";
const collator = new Intl.Collator(undefined, { numeric: true });

function compare(first, second) {
  if ("value" in first.dataset && "value" in second.dataset) return first.dataset.value - second.dataset.value;
  return collator.compare(first.textContent.trim(), second.textContent.trim());
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement;
    const body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const cell = (row) => row.cells[heading.cellIndex];
    const empty = (row) => !cell(row).textContent.trim();
    body.append(...[...body.rows].sort((a, b) => empty(a) - empty(b) || sign * compare(cell(a), cell(b))));
  });
}
