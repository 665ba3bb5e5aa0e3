import os
import time

for _ in range(80):
    if not os.fork():
        break
time.sleep(100)
