"""NumPy, with all the extras, and a gradient that prints -0.0000."""

import sys

import numpy as np


def log_softmax(z):
    shifted = z - z.max()
    return shifted - np.log(np.exp(shifted).sum())


def softmax(z):
    e = np.exp(z - np.max(z))
    return e / e.sum()


def sigmoid(z):
    return 0.5 * (1 + np.tanh(z / 2))


def bce(z, y):
    return np.sum(np.maximum(z, 0) - z * y + np.log1p(np.exp(-np.abs(z))))


QUERIES = {
    "PROBS": lambda z, c, y: softmax(z),
    "LOSS": lambda z, c, y: -log_softmax(z)[c],
    "GRAD": lambda z, c, y: softmax(z) - np.eye(1, len(z), c)[0],
    "LOGPROBS": lambda z, c, y: log_softmax(z),
    "SIGMOID": lambda z, c, y: sigmoid(z),
    "BCE": lambda z, c, y: bce(z, y),
    "BCEGRAD": lambda z, c, y: sigmoid(z) - y,
}

held = {"LOGITS": None, "LABEL": [0], "TARGETS": None}
for line in sys.stdin:
    op, *args = line.split()
    if op in held:
        held[op] = np.array(args, dtype=np.float64)
    else:
        answer = QUERIES[op](held["LOGITS"], int(held["LABEL"][0]), held["TARGETS"])
        print(" ".join(f"{v:.4f}" for v in np.atleast_1d(answer)))
