"""SciPy, printing arrays as NumPy does: in brackets, and wrapped over several lines."""

import fileinput

import numpy as np
from scipy.special import logsumexp, softmax

for command, *values in map(str.split, fileinput.input()):
    match command:
        case "LOGITS":
            z = np.array(values, float)
        case "LABEL":
            c = int(*values)
        case "PROBS":
            print(np.round(softmax(z), 4))
        case "LOSS":
            print(np.round(logsumexp(z) - z[c], 4))
        case "GRAD":
            print([round(p - (i == c), 4) for i, p in enumerate(softmax(z))])
