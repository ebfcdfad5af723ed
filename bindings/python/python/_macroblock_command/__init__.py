"""The `macroblock` command.

It is outside the package, so that a run neither waits for NumPy nor has NumPy's threads.
"""

import os
import signal
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec


def main() -> int:
    """Runs the command line, and returns its exit status."""
    package = os.path.join(os.path.dirname(os.path.dirname(__file__)), "macroblock")
    spec = PathFinder.find_spec("macroblock._native", [package])
    if spec is None or spec.loader is None:
        sys.exit(f"error: {package} has no native module: install macroblock again")
    native = module_from_spec(spec)
    spec.loader.exec_module(native)
    # The command handles Ctrl-C itself, unless its parent has asked for it to be ignored.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    probe = ["-S", os.path.join(package, "_probe.py")]
    return int(native.run_command(["macroblock", *sys.argv[1:]], sys.executable, probe))
