import numpy as np


class SoftMaxModule:
    def forward(self, x):
        powers = np.exp(x - x.max(1)[:, None])
        self.out = powers / powers.sum(1)[:, None]
        return self.out

    def backward(self, dout):
        return self.out * (dout - (dout * self.out).sum(1)[:, None])


class CrossEntropyModule:
    def forward(self, x, y):
        return -np.log(x[np.arange(len(y)), y]).mean()

    def backward(self, x, y):
        return -np.eye(x.shape[1])[y] / x / len(x)
