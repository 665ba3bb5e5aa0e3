// The filter and the order live in the URL, so that Back, a reload and a bookmark keep them.
const ROWS_AT_FIRST = 200; // Laying out thousands at once would make every key stroke slow.
const element = (id) => document.getElementById(id);
const [table, filter, order, more] = ["grades", "filter", "order", "more"].map(element);
const headers = [...table.tHead.rows[0].cells].filter((header) => header.dataset.key);
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const causes = new Set(filter.dataset.causes.split(" "));
const questions = new Set(headers.filter(({ dataset }) => dataset.key.startsWith("q-")).map((header) => folded(header.textContent)));
const students = [...table.tBodies[0].rows].map((row) => ({
  row,
  name: row.cells[0].querySelector("a").textContent,
  text: folded(`${row.textContent} ${row.dataset.words} ${row.dataset.handles}`),
  handles: folded(row.dataset.handles).split("\n"),
  losses: folded(row.dataset.losses).trim().split(" ").map((loss) => loss.split(":")),
  lists: row.dataset.lists.split(" "),
}));
const state = () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
let mostRows = ROWS_AT_FIRST;

function matching(query) {
  // A full name, a login or an id finds that student alone, and not 10012 beside 1001.
  const named = students.filter(({ handles }) => handles.includes(folded(query).trim()));
  if (query.trim() && named.length) return named;
  const words = folded(query).split(/[\s,]+/);
  const [inQuestions, inCauses] = [questions, causes].map((ids) => words.filter((w) => ids.has(w)));
  const others = words.filter((word) => !questions.has(word) && !causes.has(word));
  // A question beside a mistake means that mistake on that question.
  const pairs = (inQuestions.length ? inQuestions : [""]).flatMap((question) =>
    (inCauses.length ? inCauses : [""]).map((cause) => [question, cause]));
  const has = (losses, [question, cause]) =>
    losses.some((loss) => (!question || loss[0] === question) && (!cause || loss[1] === cause));
  return students.filter(({ text, losses }) =>
    others.every((word) => text.includes(word)) && pairs.every((pair) => has(losses, pair)));
}

function sorted(shown, key) {
  const direction = key.startsWith("-") ? -1 : 1;
  const header = headers.find((each) => each.dataset.key === key.replace(/^-/, "")) ?? headers[0];
  for (const other of headers) other.ariaSort = null;
  // A phone has room only for the column that the order is by.
  for (const row of [table.tHead.rows[0], ...shown.map((student) => student.row)]) {
    row.querySelector(".sorted")?.classList.remove("sorted");
    row.cells[header.cellIndex].classList.add("sorted");
  }
  header.ariaSort = direction > 0 ? "ascending" : "descending";
  const byName = new Intl.Collator(undefined, { numeric: true }).compare;
  const value = ({ row: { cells } }) =>
    Number(cells[header.cellIndex].dataset.value ?? (cells[header.cellIndex].textContent || -1));
  const compare = header.cellIndex ? (a, b) => value(a) - value(b) : (a, b) => byName(a.name, b.name);
  return shown.toSorted((a, b) => direction * compare(a, b));
}

// The order outlasts a visit to a student's page, and a link within this one.
function lastingOrder(given) {
  const name = `softgrade order ${location.pathname}`;
  try {
    if (given) sessionStorage.setItem(name, given);
    return sessionStorage.getItem(name) ?? "";
  } catch {
    return given ?? "";
  }
}

function show() {
  const [query, list] = ["filter", "list"].map((name) => state().get(name) ?? "");
  const key = lastingOrder(state().get("sort"));
  const caption = document.querySelector(`a[href="#list=${CSS.escape(list)}"]`)?.dataset.caption;
  const shown = matching(query).filter(({ lists }) => !list || lists.includes(list));
  const isFiltered = Boolean(query || list);
  table.tBodies[0].replaceChildren(...sorted(shown, key).slice(0, mostRows).map(({ row }) => row));
  if (filter.value !== query) filter.value = query;
  order.value = key || "name";
  element("overview").hidden = isFiltered;
  element("everyone").hidden = !isFiltered;
  element("shown").textContent = isFiltered ? `${shown.length} of ${students.length} ${caption ?? ""}` : "";
  more.hidden = shown.length <= mostRows;
  more.textContent = `Show all ${shown.length}`;
}

function remember(name, value) {
  const next = state();
  value ? next.set(name, value) : next.delete(name);
  if (name === "filter") next.delete("list"); // A search looks through the whole class.
  history.replaceState(null, "", `#${next}`);
  show();
}

function showAll() {
  mostRows = Infinity;
  show();
}

filter.addEventListener("input", () => {
  remember("filter", filter.value);
  scrollTo(0, 0);
});
order.addEventListener("change", () => remember("sort", order.value));
for (const header of headers) {
  header.addEventListener("click", () =>
    remember("sort", (header.ariaSort === "ascending" ? "-" : "") + header.dataset.key));
}
more.addEventListener("click", showAll);
addEventListener("beforeprint", showAll);
addEventListener("hashchange", () => {
  show();
  // The section that a link leads to may have been hidden until now.
  const target = state().has("list") ? element("students") : element(location.hash.slice(1));
  target?.focus({ preventScroll: true });
  target?.scrollIntoView();
});
addEventListener("pageshow", show);
show();
