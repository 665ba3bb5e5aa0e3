import numpy as np


class _baseNetwork:
    def __init__(self, input_size=784, num_classes=10):
        self.shape = input_size, num_classes

    def softmax(self, scores):
        rows = [np.exp(row - max(row)) for row in scores]
        return np.array([row / sum(row) for row in rows])

    def cross_entropy_loss(self, x_pred, y):
        return -sum(np.log(row[label]) for row, label in zip(x_pred, y)) / len(y)
