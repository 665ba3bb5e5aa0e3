from math import exp, inf, log


class Distribution:
    """One pass over the logits."""

    def __init__(self, z):
        self.z, self.m, self.s = z, -inf, 0.0
        for x in z:
            if x > self.m:
                self.s, self.m = self.s * exp(self.m - x), x
            self.s += exp(x - self.m)

    def probs(self, _):
        return [exp(x - self.m) / self.s for x in self.z]

    def loss(self, c):
        return [self.m - self.z[c] + log(self.s)]

    def grad(self, c):
        return [p - 1 if i == c else p for i, p in enumerate(self.probs(c))]
