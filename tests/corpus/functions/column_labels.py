import numpy as np


def softmax(predictions):
    powers = np.exp(predictions - np.max(predictions, axis=-1, keepdims=True))
    return powers / np.sum(powers, axis=-1, keepdims=True)


def cross_entropy_loss(probs, target_index):
    return -np.log(np.take_along_axis(probs, target_index.reshape(-1, 1), 1) + 1e-7).mean()


def softmax_with_cross_entropy(predictions, target_index):
    rows, labels = np.arange(len(predictions)), target_index.ravel()
    loss = np.mean(np.logaddexp.reduce(predictions, axis=1) - predictions[rows, labels])
    slopes = softmax(predictions)
    slopes[rows, labels] -= 1
    return loss, slopes / len(rows)
