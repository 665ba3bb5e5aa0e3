"""A first attempt, with the mistake that learners make most often."""

import math
import sys


def softmax(logits: list[float]) -> list[float]:
    peak = max(logits)
    weights = [math.exp(logit - peak) for logit in logits]
    total = sum(weights)
    return [weight / total for weight in weights]


def loss(logits: list[float], label: int) -> float:
    return -math.log(softmax(logits)[label])


def grad(logits: list[float], label: int) -> list[float]:
    return [p - (index == label) for index, p in enumerate(softmax(logits))]


def show(values: list[float]) -> None:
    print(" ".join(f"{value:.4f}" for value in values))


def main() -> None:
    logits: list[float] = []
    label = 0
    for line in sys.stdin:
        command, *words = line.split()
        if command == "LOGITS":
            logits = [float(word) for word in words]
        elif command == "LABEL":
            label = int(words[0])
        elif command == "PROBS":
            show(softmax(logits))
        elif command == "LOSS":
            show([loss(logits, label)])
        elif command == "GRAD":
            show(grad(logits, label))


main()
