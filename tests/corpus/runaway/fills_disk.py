import time
from contextlib import suppress
from pathlib import Path

with suppress(OSError):
    for number in range(100):
        Path(str(number)).write_bytes(bytes(2**20))
    time.sleep(100)
