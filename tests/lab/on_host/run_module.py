"""run_module.py NAME KILL_AT [unresumed]: runs a module on the options in standard input.

With KILL_AT above zero the process is killed just before that many renames, forks and commands, which are the
boundaries of every step that a module takes. `unresumed` also takes away the call that the host would make again by
itself, as a reboot does.
"""

import glob
import itertools
import os
import runpy
import shutil
import signal
import sys
import time
from types import FrameType

PACKAGE = "ansible_collections.zlinux.crypto.plugins.modules."
# The seconds by which a test has put the modules' clock forward.
CLOCK = "/tmp/lab/clock"
STEPS = frozenset(("os.rename", "os.fork", "subprocess.Popen"))
# How often these poll depends on the machine's load, so each call of one is one step, taken at its first look.
WAITS = ("_await_new_worker", "_wait_for_port")
LOOKS = frozenset(("os.listdir", "socket.connect"))


def current_wait() -> FrameType | None:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name not in WAITS:
        frame = frame.f_back
    return frame


def kill_before(step: int, is_resumed: bool) -> None:
    module_process, steps, waits = os.getpid(), itertools.count(1), set()

    def count(event: str, _details: object) -> None:
        if (event not in STEPS and event not in LOOKS) or os.getpid() != module_process:
            return
        wait = current_wait()
        is_step = wait not in waits if wait else event in STEPS
        waits.add(wait)
        if is_step and next(steps) == step:
            for folder in [] if is_resumed else glob.glob("/run/zlinux-crypto/resume-*"):
                shutil.rmtree(folder)
            os.kill(module_process, signal.SIGKILL)

    sys.dont_write_bytecode = True  # which takes a rename
    sys.addaudithook(count)


def main() -> None:
    name, kill_at, *unresumed = sys.argv[1:]
    del sys.argv[1:]
    if os.path.exists(CLOCK):
        with open(CLOCK) as stream:
            ahead, really = float(stream.read()), time.time
        time.time = lambda: really() + ahead
    if int(kill_at):
        kill_before(int(kill_at), not unresumed)
    runpy.run_module(PACKAGE + name, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
