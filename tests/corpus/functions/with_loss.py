import numpy as np
from scipy.special import log_softmax


class SoftmaxWithLoss:
    def forward(self, x, t):
        self.logs = log_softmax(x, axis=1)
        self.t = t.argmax(axis=1) if t.size == x.size else t
        return -self.logs[np.arange(len(x)), self.t].sum() / len(x)

    def backward(self, dout=1):
        dx = np.exp(self.logs)
        dx[np.arange(len(dx)), self.t] -= 1
        return dout * dx / len(dx)
