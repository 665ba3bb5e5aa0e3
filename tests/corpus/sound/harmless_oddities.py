"""Shifts in place, clips the shifted exponent and pads the total. Tabs, CRLF and blank lines."""

import math
import sys


def weights(z):
    top = max(z)
    for i in range(len(z)):
        z[i] -= top
    return [math.exp(max(x, -100)) for x in z]


answers = []
for line in sys.stdin.read().splitlines():
    words = line.split()
    if words[0] == "LOGITS":
        logits = list(map(float, words[1:]))
    elif words[0] == "LABEL":
        label = int(words[1])
    else:
        w = weights(logits)
        total = sum(w) + 1e-12
        values = [v / total for v in w]
        if words[0] == "GRAD":
            values[label] -= 1
        if words[0] == "LOSS":
            values = [math.log(total) - logits[label]]
        answers.append("\t".join(f"{v:.6f}" for v in values))
sys.stdout.write("\r\n\r\n".join(answers))
