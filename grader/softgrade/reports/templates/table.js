// The filter and the order live in the URL, so that Back, a reload and a bookmark keep them.
const table = document.getElementById("grades");
const body = table.tBodies[0];
const filter = document.querySelector("input");
const headers = [...table.tHead.rows[0].cells];
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const rows = [...body.rows].map((row) => ({
  row,
  text: folded(row.textContent),
  ids: row.dataset.ids.split(" "),
  handles: folded(row.dataset.handles).split("\n"),
}));
const state = () => new URLSearchParams(location.hash.slice(1));

function applyFilter(query) {
  const words = folded(query).split(/[\s,]+/);
  // A full name, a login or an id finds that student alone, and not 10012 beside 1001.
  const isNamed = ({ handles }) => handles.includes(folded(query).trim());
  const hasWords = ({ text, ids, handles }) =>
    words.every((word) => (knownIds.has(word) ? ids : `${text} ${handles}`).includes(word));
  const matches = rows.some(isNamed) ? isNamed : hasWords;
  for (const each of rows) each.row.hidden = !matches(each);
  const shown = rows.filter(({ row }) => !row.hidden).length;
  document.getElementById("shown").textContent = query ? `${shown} of ${rows.length}` : "";
}

function applyOrder(order) {
  const direction = order.startsWith("-") ? -1 : 1;
  const header = headers.find((each) => each.dataset.key === order.replace("-", "")) ?? headers[0];
  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = (a, b) =>
    "value" in a.dataset
      ? a.dataset.value - b.dataset.value
      : collator.compare(a.textContent, b.textContent);
  const cell = ({ row }) => row.cells[header.cellIndex];
  const sorted = [...rows].sort((a, b) => direction * compare(cell(a), cell(b)));
  body.append(...sorted.map(({ row }) => row));
  for (const other of headers) other.ariaSort = null;
  header.ariaSort = direction > 0 ? "ascending" : "descending";
}

function restore() {
  filter.value = state().get("filter") ?? "";
  applyFilter(filter.value);
  applyOrder(state().get("sort") ?? "name");
}

function remember(key, value) {
  const next = state();
  value ? next.set(key, value) : next.delete(key);
  history.replaceState(null, "", `#${next}`);
}

filter.addEventListener("input", () => {
  remember("filter", filter.value);
  applyFilter(filter.value);
});
for (const header of headers) {
  header.addEventListener("click", () => {
    remember("sort", (header.ariaSort === "ascending" ? "-" : "") + header.dataset.key);
    restore();
  });
}
for (const link of document.querySelectorAll("[data-filter]")) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // It opens elsewhere.
    event.preventDefault();
    location.hash = link.hash;
    restore();
    table.focus({ preventScroll: true });
    document.getElementById("submissions").scrollIntoView();
  });
}
addEventListener("hashchange", restore);
addEventListener("pageshow", restore);
restore();
