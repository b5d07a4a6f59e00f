"""The tutti command, which the package brings along."""
import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and the command and its ranks would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("bin") / "tutti", ["tutti", *sys.argv[1:]])


if __name__ == "__main__":
    main()
