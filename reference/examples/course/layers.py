"""The layers of a small network. Students write what stands between the markers."""

import numpy as np


def linear_forward(x, w, b):
    """Returns `x @ w + b` for x of shape (N, D), and a cache for `linear_backward`."""
    # BEGIN SOLUTION
    return x @ w + b, (x, w)
    # END SOLUTION


def linear_backward(dout, cache):
    """Returns the gradients by x, w and b."""
    # BEGIN SOLUTION
    x, w = cache
    dx, dw, db = dout @ w.T, x.T @ dout, dout.sum(axis=0)
    return dx, dw, db
    # END SOLUTION


def softmax(logits):
    """Returns the probabilities of the classes, for logits with an example in each row."""
    # BEGIN SOLUTION
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
    # END SOLUTION


class Momentum:
    """Updates the array `w` in place: `v = decay * v - rate * dw`, and then `w += v`."""

    def __init__(self, w, rate, decay):
        self.w, self.rate, self.decay = w, rate, decay
        self.v = np.zeros_like(w)

    def step(self, dw):
        """Takes one step against the gradient `dw`."""
        # BEGIN SOLUTION
        self.v = self.decay * self.v - self.rate * dw
        self.w += self.v
        # END SOLUTION


def accuracy(scores, labels):
    """Returns the share of rows whose largest score is the label's. The course provides it."""
    return np.mean(scores.argmax(axis=1) == labels)
