"""Trains a linear classifier with the layers that students write."""

import numpy as np
from layers import Momentum, accuracy, linear_backward, linear_forward, softmax

rng = np.random.default_rng(0)
x = rng.standard_normal((200, 5))
labels = (x @ rng.standard_normal((5, 3))).argmax(axis=1)
w, b = 0.1 * rng.standard_normal((5, 3)), np.zeros(3)
optimiser = Momentum(w, rate=0.1, decay=0.9)

for _ in range(100):
    scores, cache = linear_forward(x, w, b)
    dscores = (softmax(scores) - np.eye(3)[labels]) / len(x)
    dx, dw, db = linear_backward(dscores, cache)
    optimiser.step(dw)
    b -= 0.1 * db

print(f"{accuracy(scores, labels):.0%} of the training examples are classified rightly")
