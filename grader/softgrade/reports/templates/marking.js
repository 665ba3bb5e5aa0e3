// What is typed stays in the browser's storage, as a draft, until a run has entered it.
const toolbar = document.getElementById("toolbar");
const { store, file, most, columns } = toolbar.dataset;
const entered = new Set(JSON.parse(toolbar.dataset.entered));
const paragraphs = (text) => text.trim().split(/\r?\n/).map((line) => line.trim().split(/\s+/).join(" ")).join("\n");
const numberIn = (text) => (/^\d*[.,]?\d+$/.test(text) ? Number(text.replace(",", ".")) : NaN);
const answers = [...document.querySelectorAll("section.answer")].map((section) => {
  const { student } = section.dataset;
  const [mark, comment] = [...section.querySelectorAll(".fields [name]")].map((input) => ({
    input,
    key: `${store} ${student} ${input.name}`,
    draft: null,
  }));
  return { student, mark, comment, fields: [mark, comment], state: section.querySelector(".state") };
});
let canStore = true;

const textOf = ({ input }) => paragraphs(input.value);
const isValid = ({ mark }) => !textOf(mark) || numberIn(textOf(mark)) <= Number(most);
const isChanged = (field) => textOf(field) !== field.input.defaultValue;
const isPending = ({ fields }) => fields.some(isChanged);
const idOf = ({ name, revision }) => `${name}-${revision}`;

function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    canStore = false;
  }
}

// A draft says what the page showed when it was typed, so that a run can tell a change from a conflict.
function revise(field) {
  const name = field.draft?.name ?? `d${Math.random().toString(36).slice(2)}`;
  const revision = Math.max(Date.now(), (field.draft?.revision ?? 0) + 1);
  field.draft = { name, revision, seen: field.input.defaultValue, text: field.input.value };
  withStorage((storage) => storage.setItem(field.key, JSON.stringify(field.draft)));
}

function showState(answer) {
  const { mark, state } = answer;
  mark.input.ariaInvalid = String(!isValid(answer));
  const there = mark.input.defaultValue ? `, which has ${mark.input.defaultValue}` : "";
  state.textContent = !isValid(answer)
    ? `A mark is a number from 0 to ${Number(most)}.`
    : isPending(answer) ? `Not in adjustments.csv yet${there}.` : "";
}

function showProgress() {
  const marked = answers.filter((answer) => textOf(answer.mark) && isValid(answer)).length;
  const pending = answers.filter(isPending).length;
  document.getElementById("progress").textContent =
    `${marked} of ${answers.length} marked` +
    (pending ? `; ${pending} not in adjustments.csv yet` : "") +
    (canStore ? "" : ". This browser keeps nothing, so download before you leave.");
}

function download() {
  const invalid = answers.find((answer) => !isValid(answer));
  if (invalid) return invalid.mark.input.focus();
  const cellsOf = (field) => (field.draft ? [textOf(field), field.draft.seen, idOf(field.draft)] : ["", "", ""]);
  const rows = answers
    .filter(({ fields }) => fields.some((field) => field.draft))
    .map(({ student, fields }) => [student, ...fields.flatMap(cellsOf)]);
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
  const lines = [JSON.parse(columns), ...rows].map((row) => `${row.map(quoted)}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: file }).click();
}

// The page of an earlier release kept both fields of an answer under one key.
function migrate({ student, fields }) {
  const texts = withStorage((storage) => JSON.parse(storage.getItem(`${store} ${student}`))) ?? [];
  texts.forEach((text, place) => {
    const draft = { name: `d${Math.random().toString(36).slice(2)}`, revision: 1, seen: "", text };
    if (text) withStorage((storage) => storage.setItem(fields[place].key, JSON.stringify(draft)));
  });
  withStorage((storage) => storage.removeItem(`${store} ${student}`));
}

function restore() {
  for (const answer of answers) {
    for (const field of answer.fields) {
      const draft = withStorage((storage) => JSON.parse(storage.getItem(field.key)));
      field.draft = draft && !entered.has(idOf(draft)) ? draft : null;
      field.input.value = field.draft?.text ?? field.input.defaultValue;
    }
    showState(answer);
  }
  showProgress();
}

answers.forEach((answer, place) => {
  migrate(answer);
  for (const field of answer.fields) {
    field.input.addEventListener("input", () => {
      revise(field);
      showState(answer);
      showProgress();
    });
    field.input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      const next = answers[place + 1]?.mark.input ?? document.getElementById("download");
      next.focus({ preventScroll: true });
      next.closest("section")?.scrollIntoView();
    });
  }
});
document.getElementById("download").addEventListener("click", download);
addEventListener("storage", restore); // The page is open in another tab too.
restore();
