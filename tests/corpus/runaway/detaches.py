import os
import sys
import time

# A grandchild in a session of its own, which keeps standard output open.
if not os.fork():
    os.setsid()
    if not os.fork():
        time.sleep(100)
    os._exit(0)
os.wait()
sys.stdin.read()
