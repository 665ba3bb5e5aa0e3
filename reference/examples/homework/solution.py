"""An instructor's solution to a homework on neural networks. softgrade.toml has its questions."""

import numpy as np
import torch


def softmax(logits):
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def softmax_loss(logits, labels):
    """Returns the mean cross-entropy, and its gradient by the logits."""
    rows = np.arange(len(logits))
    shifted = logits - logits.max(axis=1, keepdims=True)
    loss = np.mean(np.log(np.exp(shifted).sum(axis=1)) - shifted[rows, labels])
    grad = softmax(logits)
    grad[rows, labels] -= 1
    return loss, grad / len(logits)


def tanh(x):
    decay = np.exp(-2 * np.abs(x))
    return np.sign(x) * (1 - decay) / (1 + decay)


def log_sigmoid(x):
    return np.minimum(x, 0) - np.log1p(np.exp(-np.abs(x)))


def affine_forward(x, w, b):
    """Returns out, and a cache for affine_backward."""
    return x @ w + b, (x, w)


def affine_backward(dout, cache):
    x, w = cache
    dx = dout @ w.T
    dw = x.T @ dout
    db = dout.sum(axis=0)
    return dx, dw, db


class LeakyReLU:
    def __init__(self, slope=0.1):
        self.slope = slope

    def forward(self, x):
        self.factor = np.where(x > 0, 1.0, self.slope)
        return x * self.factor

    def backward(self, dout):
        return dout * self.factor


def layer_norm(x, gamma, beta, eps=1e-5):
    centred = x - x.mean(axis=1, keepdims=True)
    variance = np.mean(centred**2, axis=1, keepdims=True)
    return gamma * centred / np.sqrt(variance + eps) + beta


def two_layer_net(params, x, y, reg):
    """Returns the loss, with reg times each squared weight, and a dict of its gradients."""
    before, first = affine_forward(x, params["W1"], params["b1"])
    hidden = np.maximum(before, 0)
    scores, second = affine_forward(hidden, params["W2"], params["b2"])
    loss, dscores = softmax_loss(scores, y)
    grads = {}
    dhidden, grads["W2"], grads["b2"] = affine_backward(dscores, second)
    _, grads["W1"], grads["b1"] = affine_backward(dhidden * (before > 0), first)
    for name in ("W1", "W2"):
        loss += reg * np.sum(params[name] ** 2)
        grads[name] += 2 * reg * params[name]
    return loss, grads


def max_pool(x, k, stride):
    height = (x.shape[0] - k) // stride + 1
    width = (x.shape[1] - k) // stride + 1
    out = np.zeros((height, width))
    for i, j in np.ndindex(height, width):
        out[i, j] = x[i * stride : i * stride + k, j * stride : j * stride + k].max()
    return out


def max_pool_backward(dout, x, k, stride):
    dx = np.zeros_like(x)
    for i, j in np.ndindex(*dout.shape):
        window = np.s_[i * stride : i * stride + k, j * stride : j * stride + k]
        dx[window] += (x[window] == x[window].max()) * dout[i, j]
    return dx


def conv_backward(dout, x, w, pad):
    """Returns dx and dw of a convolution along one axis, with zeros as padding."""
    padded = np.pad(x, pad)
    dpadded, dw = np.zeros_like(padded), np.zeros_like(w)
    for i, upstream in enumerate(dout):
        dpadded[i : i + len(w)] += upstream * w
        dw += upstream * padded[i : i + len(w)]
    dx = dpadded[pad : pad + len(x)]
    return dx, dw


def adam_step(w, dw, m, v, t, lr=0.1, beta1=0.9, beta2=0.999, eps=1e-8):
    """Returns the new w, m and v after step t, which counts from 1."""
    m = beta1 * m + (1 - beta1) * dw
    v = beta2 * v + (1 - beta2) * dw**2
    step = m / (1 - beta1**t) / (np.sqrt(v / (1 - beta2**t)) + eps)
    return w - lr * step, m, v


def dropout(x, p):
    """Sets each entry to 0 with the chance p, and scales the others so that the mean stays."""
    return x * (np.random.rand(*x.shape) >= p) / (1 - p)


def train_classifier(x, y, classes):
    """Returns the weights and the biases of a linear classifier for the rows of x."""
    w, b = 0.01 * np.random.randn(x.shape[1], classes), np.zeros(classes)
    for _ in range(100):
        _, dscores = softmax_loss(x @ w + b, y)
        w -= 0.5 * x.T @ dscores
        b -= 0.5 * dscores.sum(axis=0)
    return w, b


def attention(q, k, v, mask):
    """A query attends to the keys for which its row of mask is true."""
    scores = q @ k.T / q.shape[1] ** 0.5
    return torch.softmax(scores.masked_fill(~mask, -torch.inf), dim=1) @ v


if __name__ == "__main__":  # `softgrade init --from` drafts questions from examples like these.
    normal = np.random.default_rng(0).standard_normal
    x, y = normal((4, 5)), np.array([0, 2, 1, 2])
    print(softmax(x), softmax_loss(x, y), tanh(x), log_sigmoid(x))
    out, cache = affine_forward(x, normal((5, 3)), normal(3))
    print(affine_backward(normal((4, 3)), cache))
    layer = LeakyReLU(0.1)
    print(layer.forward(x), layer.backward(normal((4, 5))))
    print(layer_norm(x, normal(5), normal(5)))
    params = {"W1": normal((5, 6)), "b1": normal(6), "W2": normal((6, 3)), "b2": normal(3)}
    print(two_layer_net(params, x, y, 0.1))
    image = normal((6, 8))
    print(max_pool(image, 2, 2), max_pool_backward(normal((3, 4)), image, 2, 2))
    print(max_pool(image, 3, 1), max_pool_backward(normal((4, 6)), image, 3, 1))
    print(conv_backward(normal(7), normal(7), normal(3), 1))
    print(adam_step(x, normal((4, 5)), normal((4, 5)), normal((4, 5)) ** 2, 5))
    print(dropout(x, 0.3), train_classifier(x, y, 3))
    q, k, v = (torch.tensor(normal(shape)) for shape in ((4, 3), (5, 3), (5, 2)))
    print(attention(q, k, v, torch.ones(4, 5).tril().bool()))
