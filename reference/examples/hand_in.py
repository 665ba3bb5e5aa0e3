"""A hand-in for the homework in course/, with one slip."""

import numpy as np


def linear_forward(x, w, b):
    """Returns `x @ w + b` for x of shape (N, D), and a cache for `linear_backward`."""
    return x @ w + b, (x, w)


def linear_backward(dout, cache):
    """Returns the gradients by x, w and b."""
    x, w = cache
    dx = dout @ w.T
    dw = x.T @ dout
    db = dout.mean(axis=0)
    return dx, dw, db


def softmax(logits):
    """Returns the probabilities of the classes, for logits with an example in each row."""
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


class Momentum:
    """Updates the array `w` in place: `v = decay * v - rate * dw`, and then `w += v`."""

    def __init__(self, w, rate, decay):
        self.w, self.rate, self.decay = w, rate, decay
        self.v = np.zeros_like(w)

    def step(self, dw):
        """Takes one step against the gradient `dw`."""
        self.v = self.decay * self.v - self.rate * dw
        self.w += self.v


def accuracy(scores, labels):
    """Returns the share of rows whose largest score is the label's. The course provides it."""
    return np.mean(scores.argmax(axis=1) == labels)
