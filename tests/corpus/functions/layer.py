import numpy as np
from scipy.special import logsumexp


def softmax_loss(x, y):
    logs = x - logsumexp(x, axis=1, keepdims=True)
    dx = np.exp(logs) - np.eye(x.shape[1])[y]
    return -np.mean(logs[np.arange(len(y)), y]), dx / len(y)
