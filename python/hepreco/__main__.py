"""Runs the program that belongs to this package's library."""

import os
import signal
import sys

from ._prefix import PREFIX


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
    os.execv(PREFIX / "bin/hepreco", ["hepreco", *sys.argv[1:]])


if __name__ == "__main__":
    main()
