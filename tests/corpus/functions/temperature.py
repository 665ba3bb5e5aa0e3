import numpy as np


def compute_probabilities(X, theta, temp_parameter):
    scores = theta @ X.T / temp_parameter
    powers = np.exp(scores - scores.max(axis=0))
    return powers / powers.sum(axis=0)
