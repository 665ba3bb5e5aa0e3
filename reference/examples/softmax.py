"""A first attempt on batches. It is right on every small test, and has one mistake."""

import numpy as np


def softmax(logits):
    powers = np.exp(logits - logits.max())
    return powers / powers.sum(axis=1, keepdims=True)
