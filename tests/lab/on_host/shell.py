"""shell.py SCRIPT: lets the agent run a script of bash."""

import os
import signal
import sys

for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored_by_python, signal.SIG_DFL)
os.execvp("bash", ["bash", "-c", sys.argv[1]])
