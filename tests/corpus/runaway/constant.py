import sys

for line in sys.stdin:
    if len(line.split()) == 1:
        print("0.5000 0.5000")
