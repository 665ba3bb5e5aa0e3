import numpy as np


def softmax_loss(Z, y):
    top = Z.max(axis=1)
    totals = np.exp(Z - top[:, None]).sum(axis=1, dtype=np.float32)
    return np.mean(top + np.log(totals) - Z[np.arange(len(y)), y])
