import math


def softmax(z):
    m = max(z)
    e = [math.exp(x - m) for x in z]
    s = sum(e)
    return [v / s for v in e]


def loss(z, c):
    m = max(z)
    return m + math.log(sum(math.exp(x - m) for x in z)) - z[c]


def grad(z, c):
    return [p - (i == c) for i, p in enumerate(softmax(z))]
