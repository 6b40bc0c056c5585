"""kill_when.py CONDITION python3 run_module.py NAME 0: kills the module before the first step at which that holds."""

import os
import runpy
import signal
import sys

condition, module_process = sys.argv[1], os.getpid()
del sys.argv[:3]
runner = runpy.run_path(sys.argv[0])


def watch(event: str, _details: object) -> None:
    if event in runner["STEPS"] and os.getpid() == module_process and os.system(condition) == 0:
        os.kill(module_process, signal.SIGKILL)


sys.addaudithook(watch)
runner["main"]()
