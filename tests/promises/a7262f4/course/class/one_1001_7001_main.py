import math
import sys


def peak(z):
    return max(z)


def softmax(z):
    m = peak(z)
    e = [math.exp(x - m) for x in z]
    s = sum(e)
    return [v / s for v in e]


def loss(z, c):
    top = peak(z)
    nll = top + math.log(sum(math.exp(x - top) for x in z)) - z[c]
    return nll


def grad(z, c):
    p = softmax(z)
    g = [v - (i == c) for i, v in enumerate(p)]
    return g


def show(values):
    print(" ".join(f"{v:.4f}" for v in values))


logits, label, memo = [], 0, {}
for line in sys.stdin:
    op, *args = line.split()
    if op == "LOGITS":
        logits = [float(a) for a in args]
        memo.clear()  # new logits
    elif op == "LABEL":
        label = int(args[0])
        memo.clear()  # new label
    elif op == "PROBS":
        show(softmax(logits))
    elif op == "LOSS":
        if op not in memo:
            memo[op] = loss(logits, label)
        show([memo[op]])
    elif op == "GRAD":
        show(grad(logits, label))
sys.exit(0)
