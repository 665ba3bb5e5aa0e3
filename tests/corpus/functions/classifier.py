import numpy as np


def softmax_loss_naive(W, X, y, reg):
    loss, dW = 0.0, np.zeros_like(W)
    for row, label in zip(X, y):
        scores = row @ W
        scores = scores - scores.max()
        total = np.exp(scores).sum()
        loss += np.log(total) - scores[label]
        for c in range(W.shape[1]):
            dW[:, c] += (np.exp(scores[c]) / total - (c == label)) * row
    return loss / len(X) + reg * np.sum(W * W), dW / len(X) + 2 * reg * W


def softmax_loss_vectorized(W, X, y, reg):
    scores, rows = X @ W, np.arange(len(X))
    scores -= scores.max(axis=1, keepdims=True)
    logs = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
    slopes = np.exp(logs)
    slopes[rows, y] -= 1
    return -logs[rows, y].mean() + reg * np.sum(W**2), X.T @ slopes / len(X) + 2 * reg * W
