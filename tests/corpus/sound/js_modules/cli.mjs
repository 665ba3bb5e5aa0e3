import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { logProbs } from "./layer.mjs";

const round = (x) => Math.round(x * 1e4) / 1e4;
let z, c;
for await (const line of createInterface({ input: process.stdin })) {
  const [op, ...args] = line.split(" ");
  if (op === "LOGITS") z = args.map(parseFloat);
  else if (op === "LABEL") c = +args[0];
  else {
    const p = logProbs(z).map((l, i) => Math.exp(l) - (op === "GRAD" && i === c));
    const answer = op === "LOSS" ? round(-logProbs(z)[c]) : p.map(round);
    appendFileSync("/dev/stdout", JSON.stringify(answer) + "\n");
  }
}
