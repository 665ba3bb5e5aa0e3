import sys

import numpy as np

for line in sys.stdin:
    word, _, rest = line.strip().partition(" ")
    if word == "LOGITS":
        x = np.array(rest.split(), dtype="float32")
        p = np.exp(x - x.max())
        p /= p.sum()
    elif word == "LABEL":
        k = int(rest)
    elif word == "PROBS":
        print(*(f"{v:.4f}" for v in p))
    else:
        y = np.arange(len(p)) == k
        result = [-np.mean(y * np.log(p + 1e-8))] if word == "LOSS" else p - y
        print(*(f"{v:.4f}" for v in result))
