import sys

sys.stderr.write("e" * 2**20)
sys.stdout.write("o" * 2**20)
