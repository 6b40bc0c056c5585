"""run_module.py NAME KILL_AT: runs a module on the options in standard input.

With KILL_AT above zero the process is killed just before that many renames, forks and commands, which are the
boundaries of every step that a module takes.
"""

import itertools
import os
import runpy
import signal
import sys

name, kill_at = sys.argv[1], int(sys.argv[2])
del sys.argv[1:]
module_process, steps = os.getpid(), itertools.count(1)


def count_step(event: str, _details: object) -> None:
    if (
        event in ("os.rename", "os.fork", "subprocess.Popen")
        and os.getpid() == module_process
        and next(steps) == kill_at
    ):
        os.kill(module_process, signal.SIGKILL)


sys.addaudithook(count_step)
runpy.run_module(f"ansible_collections.zlinux.crypto.plugins.modules.{name}", run_name="__main__", alter_sys=True)
