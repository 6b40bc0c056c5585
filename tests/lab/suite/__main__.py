"""python -m lab.suite lint | quick | all | soak | scenario NAME... | stage NAME... | again"""

import signal
import sys

from . import passes, runner

ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def interrupt(*_details: object) -> None:
    """Only once, since a second Ctrl-C would leave containers behind."""
    for each in ENDINGS:
        signal.signal(each, signal.SIG_IGN)
    raise KeyboardInterrupt


if __name__ == "__main__":
    kind, names = "".join(sys.argv[1:2]), sys.argv[2:]
    if kind not in (("scenario", "stage") if names else ("lint", "quick", "all", "soak", "again")):
        raise SystemExit(__doc__)
    # A job in the background starts with SIGINT ignored, and the stages would inherit that.
    for ending in ENDINGS:
        signal.signal(ending, interrupt)
    sys.exit(runner.main(passes.last_command(), again=True) if kind == "again" else runner.main(sys.argv[1:]))
