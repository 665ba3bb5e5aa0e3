// What is typed stays in the browser's storage until adjustments.csv has the same.
const toolbar = document.getElementById("toolbar");
const { store, file, most, columns } = toolbar.dataset;
const tidy = (text) => text.trim().split(/\s+/).join(" ");
const numberIn = (text) => (/^\d*[.,]?\d+$/.test(text) ? Number(text.replace(",", ".")) : NaN);
const answers = [...document.querySelectorAll("section.answer")].map((section) => {
  const [mark, comment] = section.querySelectorAll("input");
  const { student } = section.dataset;
  return { student, mark, comment, key: `${store} ${student}`, state: section.querySelector(".state") };
});
let canStore = true;

const isValid = ({ mark }) => !tidy(mark.value) || numberIn(tidy(mark.value)) <= Number(most);
const isChanged = ({ mark, comment }) =>
  !Object.is(numberIn(tidy(mark.value)), numberIn(mark.defaultValue)) ||
  tidy(comment.value) !== comment.defaultValue;

function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    canStore = false;
  }
}

function keep(answer) {
  const { key, mark, comment, state } = answer;
  const isPending = isChanged(answer) || !isValid(answer);
  const typed = JSON.stringify([mark.value, comment.value]);
  withStorage((storage) => (isPending ? storage.setItem(key, typed) : storage.removeItem(key)));
  mark.ariaInvalid = String(!isValid(answer));
  const there = mark.defaultValue ? `, which has ${mark.defaultValue}` : "";
  state.textContent = !isValid(answer)
    ? `A mark is a number from 0 to ${Number(most)}.`
    : isPending ? `Not in adjustments.csv yet${there}.` : "";
}

function showProgress() {
  const marked = answers.filter((answer) => tidy(answer.mark.value) && isValid(answer)).length;
  const pending = answers.filter(isChanged).length;
  document.getElementById("progress").textContent =
    `${marked} of ${answers.length} marked` +
    (pending ? `; ${pending} not in adjustments.csv yet` : "") +
    (canStore ? "" : ". This browser keeps nothing, so download before you leave.");
}

function download() {
  const invalid = answers.find((answer) => !isValid(answer));
  if (invalid) return invalid.mark.focus();
  // Only what has changed is sent, so that this page cannot undo another marker's work.
  const rows = answers.filter(isChanged).map((a) => [a.student, tidy(a.mark.value), tidy(a.comment.value)]);
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
  const lines = [JSON.parse(columns), ...rows].map((row) => `${row.map(quoted)}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: file }).click();
}

function restore() {
  for (const answer of answers) {
    const typed = withStorage((storage) => JSON.parse(storage.getItem(answer.key)));
    if (typed) [answer.mark.value, answer.comment.value] = typed;
    if (typed) keep(answer);
  }
  showProgress();
}

answers.forEach((answer, place) => {
  for (const field of [answer.mark, answer.comment]) {
    field.addEventListener("input", () => {
      keep(answer);
      showProgress();
    });
    field.addEventListener("keydown", ({ key, isComposing }) => {
      if (key !== "Enter" || isComposing) return;
      const next = answers[place + 1]?.mark ?? document.getElementById("download");
      next.focus({ preventScroll: true });
      next.closest("section")?.scrollIntoView();
    });
  }
});
document.getElementById("download").addEventListener("click", download);
addEventListener("storage", restore); // The page is open in another tab too.
restore();
