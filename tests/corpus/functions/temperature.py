import numpy as np


def compute_probabilities(X, theta, temp_parameter):
    scores = theta @ X.T / temp_parameter
    powers = np.exp(scores - scores.max(axis=0))
    return powers / powers.sum(axis=0)


def compute_cost_function(X, Y, theta, lambda_factor, temp_parameter):
    scores = theta @ X.T / temp_parameter
    scores -= scores.max(axis=0)
    losses = np.log(np.exp(scores).sum(axis=0)) - scores[Y, np.arange(len(Y))]
    return losses.mean() + lambda_factor / 2 * np.sum(theta**2)
