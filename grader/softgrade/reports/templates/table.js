const body = document.querySelector("tbody");
const filter = document.querySelector("input");
const headers = [...document.querySelectorAll("th")];

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  const rows = [...body.rows];
  for (const row of rows) {
    const text = row.textContent.toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("shown").textContent = filter.value ? `${shown} of ${rows.length}` : "";
}

function sortBy(header) {
  const direction = header.ariaSort === "ascending" ? -1 : 1;
  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = (a, b) =>
    "value" in a.dataset
      ? a.dataset.value - b.dataset.value
      : collator.compare(a.textContent, b.textContent);
  const cell = (row) => row.cells[header.cellIndex];
  body.append(...[...body.rows].sort((a, b) => direction * compare(cell(a), cell(b))));
  for (const other of headers) other.ariaSort = null;
  header.ariaSort = direction > 0 ? "ascending" : "descending";
}

filter.addEventListener("input", applyFilter);
for (const header of headers) header.addEventListener("click", () => sortBy(header));
for (const link of document.querySelectorAll("[data-filter]")) {
  link.addEventListener("click", () => {
    filter.value = link.dataset.filter;
    applyFilter();
  });
}
