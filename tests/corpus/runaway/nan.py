import sys

for line in sys.stdin:
    if len(line.split()) == 1:
        print("nan")
