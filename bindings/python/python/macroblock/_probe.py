"""The script that tries a GPU driver in a child process, so that a crash ends only that."""

import sys

if __name__ == "__main__":
    # Importing the package would load NumPy, and search folders that the parent has not chosen.
    sys.path[:] = [__file__.removesuffix("_probe.py")]
    __import__("_native").answer_probe()
