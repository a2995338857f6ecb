"""The `throng` command."""

import signal
import sys

from . import _native


def main(program: str = sys.argv[0]) -> int:
    """Runs the command line, and gives its exit status. `program` is what starts it again."""
    # Python's handler only sets a flag, which nothing would look at.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main([program, *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main("throng"))
