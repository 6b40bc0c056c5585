"""python -m lab.suite lint | quick | all | soak | scenario NAME... | stage NAME... | again"""

import signal
import sys

from . import passes, runner

if __name__ == "__main__":
    kind, names = "".join(sys.argv[1:2]), sys.argv[2:]
    if kind not in (("scenario", "stage") if names else ("lint", "quick", "all", "soak", "again")):
        raise SystemExit(__doc__)
    # A job in the background starts with SIGINT ignored, and the stages would inherit that.
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    sys.exit(runner.main(passes.last_command(), again=True) if kind == "again" else runner.main(sys.argv[1:]))
