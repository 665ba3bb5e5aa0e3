"""The query's name in front, lists with dropped zeros, and chatter on standard error."""

import sys
from functools import reduce
from math import exp, log1p


def log_add(a, b):
    return max(a, b) + log1p(exp(-abs(a - b)))


state = {}
for name, *rest in (line.split() for line in sys.stdin):
    print("debug:", name, rest, file=sys.stderr)
    if rest:
        state[name] = [float(word) for word in rest]
        continue
    z, c = state["LOGITS"], int(state.get("LABEL", [0])[0])
    total = reduce(log_add, z)
    p = [exp(x - total) for x in z]
    if name == "LOSS":
        print(f"LOSS: {round(total - z[c], 4)}")
    else:
        print(
            name.lower(), "=", [round(v - (name == "GRAD" and i == c), 4) for i, v in enumerate(p)]
        )
