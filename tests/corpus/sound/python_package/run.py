import sys

from maths.online import Distribution

logits = label = None
for words in map(str.split, sys.stdin):
    if words[0] == "LOGITS":
        logits = Distribution([float(word) for word in words[1:]])
    elif words[0] == "LABEL":
        label = int(words[1])
    else:
        print(*getattr(logits, words[0].lower())(label))
