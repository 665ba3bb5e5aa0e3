"""The example homework's NumPy questions, with loops and plain floats."""

import math

import numpy as np


def tanh(x):
    return [[math.tanh(value) for value in row] for row in x]


def log_sigmoid(x):
    def one(v):
        return -math.log(1 + math.exp(-v)) if v > 0 else v - math.log(1 + math.exp(v))

    return np.vectorize(one)(x)


def affine_forward(x, w, b):
    out = [[sum(row * column) + bias for column, bias in zip(w.T, b)] for row in x]
    return np.array(out), {"x": x, "w": w}


def affine_backward(dout, cache):
    dw = sum(np.outer(row, slope) for row, slope in zip(cache["x"], dout))
    return [np.array([cache["w"].dot(slope) for slope in dout]), dw, sum(dout)]


class LeakyReLU:
    def __init__(self, slope):
        self.slope = slope

    def forward(self, x):
        self.x = x.copy()
        return np.maximum(x, 0) + self.slope * np.minimum(x, 0)

    def backward(self, dout):
        dx = dout.copy()
        dx[self.x < 0] *= self.slope
        return dx


def layer_norm(x, gamma, beta, eps):
    return [(row - row.mean()) * (row.var() + eps) ** -0.5 * gamma + beta for row in x]


def two_layer_net(params, x, y, reg):
    loss, grads = 0.0, {name: np.zeros_like(params[name]) for name in reversed(params)}
    for row, label in zip(x, y):
        hidden = (row @ params["W1"] + params["b1"]).clip(0)
        scores = hidden @ params["W2"] + params["b2"]
        logs = scores - scores.max() - math.log(np.exp(scores - scores.max()).sum())
        slope = (np.exp(logs) - np.eye(len(logs))[label]) / len(x)
        back = params["W2"] @ slope * (hidden > 0)
        loss -= logs[label] / len(x)
        grads["W2"] += np.outer(hidden, slope)
        grads["b2"] += slope
        grads["W1"] += np.outer(row, back)
        grads["b1"] += back
    for name in ("W1", "W2"):
        loss += reg * np.linalg.norm(params[name]) ** 2
        grads[name] += reg * params[name] * 2
    return np.array([loss]), grads


def max_pool(x, k, stride):
    rows, columns = (range(0, size - k + 1, stride) for size in x.shape)
    return [[max(x[i : i + k, j : j + k].flat) for j in columns] for i in rows]


def max_pool_backward(dout, x, k, stride):
    dx = np.zeros(x.shape)
    for i, row in enumerate(dout):
        for j, slope in enumerate(row):
            a, b = divmod(x[i * stride :, j * stride :][:k, :k].argmax(), k)
            dx[i * stride + a, j * stride + b] += slope
    return dx


def conv_backward(dout, x, w, pad):
    dx, dw = [0.0] * len(x), [0.0] * len(w)
    for i, slope in enumerate(dout):
        for j, weight in enumerate(w):
            if 0 <= i + j - pad < len(x):
                dx[i + j - pad] += slope * weight
                dw[j] += slope * x[i + j - pad]
    return dx, dw


def adam_step(w, dw, m, v, t, lr, beta1, beta2, eps):
    m = m + (1 - beta1) * (dw - m)
    v = v + (1 - beta2) * (dw * dw - v)
    root = math.sqrt(1 - beta2**t)
    return w - lr * root / (1 - beta1**t) * m / (np.sqrt(v) + eps * root), m, v
