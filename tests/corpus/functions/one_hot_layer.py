import numpy as np


class CrossEntropyLoss:
    def forward(self, A, Y):
        self.Y, self.N = Y, A.shape[0]
        shifted = A - A.max(axis=1, keepdims=True)
        self.logs = shifted - np.log(np.exp(shifted) @ np.ones((A.shape[1], 1)))
        return np.ones((1, self.N)) @ (-Y * self.logs).sum(axis=1, keepdims=True) / self.N

    def backward(self):
        return (np.exp(self.logs) - self.Y) / self.N
