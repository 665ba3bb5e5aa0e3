"""One function computes everything, so the loss takes PROBS and GRAD down with it."""

import math
import sys


def forward(scores, target):
    best = max(scores)
    powers = [math.e ** (s - best) for s in scores]
    total = sum(powers)
    probs = [power / total for power in powers]
    cost = -math.log(probs[target])
    slope = [p - (k == target) for k, p in enumerate(probs)]
    return {"PROBS": probs, "LOSS": [cost], "GRAD": slope}


target, output = 0, []
for row in sys.stdin:
    name, *numbers = row.split()
    if name == "LOGITS":
        scores = [float(n) for n in numbers]
    elif name == "LABEL":
        target = int(numbers[0])
    else:
        output.append(" ".join(format(v, ".4f") for v in forward(scores, target)[name]))
print("\n".join(output))
