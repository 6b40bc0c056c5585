"""run_module.py NAME KILL_AT: runs a module on the options in standard input.

With KILL_AT above zero the process is killed just before that many renames, forks and commands, which are the
boundaries of every step that a module takes.
"""

import itertools
import os
import runpy
import signal
import sys

PACKAGE = "ansible_collections.zlinux.crypto.plugins.modules."
STEPS = frozenset(("os.rename", "os.fork", "subprocess.Popen"))


def kill_before(step: int) -> None:
    module_process, steps = os.getpid(), itertools.count(1)

    def count(event: str, _details: object) -> None:
        if event in STEPS and os.getpid() == module_process and next(steps) == step:
            os.kill(module_process, signal.SIGKILL)

    sys.dont_write_bytecode = True  # which takes a rename
    sys.addaudithook(count)


def main() -> None:
    name, kill_at = sys.argv[1], int(sys.argv[2])
    del sys.argv[1:]
    if kill_at:
        kill_before(kill_at)
    runpy.run_module(PACKAGE + name, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
