"""The example homework's NumPy questions, by way of NumPy's own routines."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

tanh = np.tanh


def log_sigmoid(x):
    return -np.logaddexp(0, -x)


def affine_forward(x, w, b):
    return np.hstack([x, np.ones((len(x), 1))]) @ np.vstack([w, b]), (w, x, b)


def affine_backward(dout, cache):
    w, x, _ = cache
    print("debugging", dout.shape)
    return np.einsum("nm,dm->nd", dout, w), np.einsum("nd,nm->dm", x, dout), dout.T.sum(1)


class LeakyReLU:
    def __init__(self, slope):
        self.slope = slope

    def forward(self, x):
        self.kept = x >= 0
        return np.where(self.kept, x, self.slope * x)

    def backward(self, dout):
        return np.where(self.kept, dout, self.slope * dout)


def layer_norm(x, gamma, beta, eps):
    spread = np.hypot(x.std(axis=1), np.sqrt(eps))
    return ((x.T - x.mean(axis=1)) / spread).T * gamma + beta


def two_layer_net(params, x, y, reg):
    w1, b1, w2, b2 = (params[name] for name in ("W1", "b1", "W2", "b2"))
    hidden = np.maximum(0, x.dot(w1) + b1)
    scores = hidden.dot(w2) + b2
    scores -= scores.max(axis=1)[:, None]
    logs = scores - np.logaddexp.reduce(scores, axis=1)[:, None]
    hot = np.eye(len(b2))[y]
    slope = (np.exp(logs) - hot) / len(x)
    back = slope.dot(w2.T) * np.sign(hidden)
    loss = -(logs * hot).sum() / len(x) + reg * (np.vdot(w1, w1) + np.vdot(w2, w2))
    grads = {"W1": x.T @ back + 2 * reg * w1, "W2": hidden.T @ slope + 2 * reg * w2}
    return float(loss), grads | {"b1": back.sum(0), "b2": slope.sum(0)}


def max_pool(x, k, stride):
    return sliding_window_view(x, (k, k))[::stride, ::stride].max(axis=(2, 3))


def max_pool_backward(dout, x, k, stride):
    places = np.arange(x.size).reshape(x.shape)
    values, places = (
        sliding_window_view(array, (k, k))[::stride, ::stride].reshape(dout.size, -1)
        for array in (x, places)
    )
    winners = places[np.arange(dout.size), values.argmax(axis=1)]
    return np.bincount(winners, dout.ravel(), x.size).reshape(x.shape)


def conv_backward(dout, x, w, pad):
    return np.convolve(dout, w)[pad:][: len(x)], np.correlate(np.pad(x, pad), dout)


def adam_step(w, dw, m, v, t, lr, beta1, beta2, eps):
    m = np.average([m, dw], axis=0, weights=[beta1, 1 - beta1])
    v = np.average([v, np.square(dw)], axis=0, weights=[beta2, 1 - beta2])
    return w - lr * (m / (1 - beta1**t)) / (eps + (v / (1 - beta2**t)) ** 0.5), m, v
