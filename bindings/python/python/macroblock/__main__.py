"""`python -m macroblock` is the command line."""

import sys

from _macroblock_command import main

if __name__ == "__main__":
    sys.exit(main())
