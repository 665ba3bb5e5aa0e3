// Reads everything first and prints everything last, so a crash loses all its answers.
const lines = require("fs").readFileSync("/dev/stdin", "utf8").trim().split("\n");
const add = (a, b) => a + b;
const offset = (z) => Math.max(...z);

function softmax(z) {
  const m = offset(z);
  const e = z.map((x) => Math.exp(x - m));
  const s = e.reduce(add);
  return e.map((v) => v / s);
}

function loss(z, c) {
  const top = offset(z);
  const nll = Math.log(z.map((x) => Math.exp(x - top)).reduce(add)) + top - z[c];
  return nll;
}

function grad(z, c) {
  const g = softmax(z).map((p, i) => p - (i === c ? 1 : 0));
  return g;
}

const out = [];
const show = (values) => out.push(values.map((v) => v.toFixed(4)).join(" "));
let logits, label, probs;
for (const line of lines) {
  const [op, ...args] = line.split(" ");
  if (op === "LOGITS") {
    logits = args.map(Number);
    probs = null;
  }
  if (op === "LABEL") label = parseInt(args[0]);
  if (op === "PROBS") show((probs ??= softmax(logits)));
  if (op === "LOSS") show([loss(logits, label)]);
  if (op === "GRAD") show(grad(logits, label));
}
console.log(out.join("\n"));
