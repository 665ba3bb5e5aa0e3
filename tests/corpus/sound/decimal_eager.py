"""Decimal arithmetic, worked out on every setter, and printed in exponent notation."""

from decimal import Decimal

z, c, answers = None, 0, {}
try:
    while True:
        op, *args = input().split()
        if not args:
            print(", ".join(f"{v:.12e}" for v in answers[op]))
            continue
        if op == "LOGITS":
            z = [Decimal(a) for a in args]
        else:
            c = int(args[0])
        if z:
            top = max(z)
            e = [max(x - top, Decimal(-5000)).exp() for x in z]
            total = sum(e)
            p = [v / total for v in e]
            g = [*p[:c], p[c] - 1, *p[c + 1 :]]
            answers = {"PROBS": p, "LOSS": [total.ln() + (top - z[c])], "GRAD": g}
except EOFError:
    pass
