import time

hoard = [b"x" * 2**24 for _ in range(90)]
time.sleep(100)
