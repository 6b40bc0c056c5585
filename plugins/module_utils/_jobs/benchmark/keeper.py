# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a benchmark under a process that clears it away, however it ends.

The module forks the keeper, and the keeper the worker, whose process group holds every server and client. The keeper
ends that group and removes the scratch folder when the worker is done, the module is gone, the controller no longer
reads the module's output, or the time is up.
"""

import contextlib
import fcntl
import glob
import json
import os
import select
import shutil
import signal
import tempfile
import time
import traceback
from typing import Callable, Iterator, NoReturn, Optional

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._keys.pkcs11.process import silence
from ..._ledger import lease
from ..._system import disk, processes

Answer = Callable[[Record], None]
Work = Callable[[str, Answer], None]  # gets the scratch folder, and answers once

# Not TMPDIR, which the servers' account may be unable to enter.
PARENT, PREFIX = "/tmp", "zlinux-benchmark-"
BEAT_SECONDS = 0.25
# Past the time limit, before a benchmark that hangs is ended.
GRACE_SECONDS = 120


def run(work: Work, seconds: float, detach: bool = False) -> Record:
    """With `detach` this returns at the work's answer, and the work goes on."""
    answers, answering = os.pipe()
    lifeline, held = os.pipe()
    keeper = os.fork()
    if keeper == 0:
        os.close(answers)
        os.close(held)
        _keep(work, seconds, answering, None if detach else lifeline)
    os.close(answering)
    os.close(lifeline)
    with os.fdopen(answers, "rb") as stream:
        line = stream.readline()
    if not detach:
        os.waitpid(keeper, 0)
    os.close(held)
    if not line.endswith(b"\n"):
        raise HostError(f"The benchmark was killed, or hung for longer than {seconds:.0f} seconds.")
    answer: Record = json.loads(line.decode())
    if "failure" in answer:
        raise HostError(answer["failure"])
    return answer


@contextlib.contextmanager
def alone() -> Iterator[None]:
    """Not the host lock, which would keep every other module waiting for minutes."""
    disk.make_folder(lease.FOLDER, 0o700)
    with open(os.path.join(lease.FOLDER, "benchmark.lock"), "wb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            host = os.uname().nodename
            raise HostError(
                f"Another benchmark is using {host}, and two at once would distort the results. Wait until it ends."
            ) from None
        yield


def _keep(work: Work, seconds: float, answering: int, lifeline: Optional[int]) -> NoReturn:
    try:
        os.setsid()
        silence([0, 1, 2] if lifeline is None else [0, 2])
        folder = tempfile.mkdtemp(prefix=PREFIX, dir=PARENT)
        os.chmod(folder, 0o711)
        worker = os.fork()
        if worker == 0:
            _work(work, folder, answering)
        try:
            os.setpgid(worker, worker)
            os.close(answering)
            for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.default_int_handler)
            _watch(worker, time.monotonic() + seconds, lifeline)
        finally:
            for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_IGN)
            _clear_away(worker, folder)
    finally:
        os._exit(0)


def _watch(worker: int, deadline: float, lifeline: Optional[int]) -> None:
    # WNOWAIT keeps the worker's number, and so its group's, from being given to another process.
    while time.monotonic() < deadline and not os.waitid(os.P_PID, worker, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        if select.select([] if lifeline is None else [lifeline], [], [], BEAT_SECONDS)[0]:
            return
        # Without a terminal no signal tells of a lost controller, but a write fails. Ansible skips blank lines.
        os.write(1, b"\n")


def _clear_away(worker: int, folder: str) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(worker, signal.SIGKILL)
    os.waitpid(worker, 0)
    # A daemon has left the group. One that was just starting needs a moment to write its number.
    if glob.glob(f"{folder}/*/run"):
        time.sleep(BEAT_SECONDS)
    for location in glob.glob(f"{folder}/*/run/**/pkcsslotd.pid", recursive=True):
        with contextlib.suppress(OSError, ValueError):
            daemon = int(disk.read_text(location) or "")
            if "pkcsslotd" in processes.read(daemon, "cmdline"):
                os.kill(daemon, signal.SIGKILL)
    shutil.rmtree(folder, ignore_errors=True)


def _work(work: Work, folder: str, answering: int) -> NoReturn:
    def answer(record: Record) -> None:
        with open(answering, "wb", closefd=False) as stream:
            stream.write(json.dumps(record).encode() + b"\n")

    try:
        os.setpgid(0, 0)
        os.umask(0o022)
        silence([1])
        work(folder, answer)
    except (HostError, OSError) as error:
        answer({"failure": str(error)})
    except Exception:
        answer({"failure": traceback.format_exc()})
    finally:
        os._exit(0)
