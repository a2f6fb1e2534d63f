"""Pass the plugin's requests on, but hold `harness/prompt` until the file in argv[1] exists."""

import os
import sys
import time

if __name__ == "__main__":
    while chunk := os.read(0, 1 << 16):
        while b"harness/prompt" in chunk and not os.path.exists(sys.argv[1]):
            time.sleep(0.05)
        sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()
