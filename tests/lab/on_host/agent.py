"""agent.py: runs the calls that arrive on standard input, each in a fork, so that none pays for SSH or for imports.

A module's calls are forked from a process that has imported that module and no other, because a module packs the code
that it finds imported.
"""

import atexit
import contextlib
import gc
import glob
import importlib
import os
import pickle
import runpy
import selectors
import sys
import traceback
from collections.abc import Callable
from typing import BinaryIO, NoReturn

import run_module  # type: ignore[import-not-found]

TOOLS = os.path.dirname(__file__)
# A process reads these once, when it loads its libraries.
READ_AT_START = ("/etc/ld.so.*", "/etc/ssl/*.cnf", "/etc/pki/tls/*.cnf", "/etc/crypto-policies/back-ends/*")

Call = tuple[list[str], bytes]  # a script of this folder with its arguments, and its standard input
Answer = tuple[int, bytes, bytes]


def open_files() -> set[int]:
    return {int(name) for name in os.listdir("/proc/self/fd") if os.path.lexists(f"/proc/self/fd/{name}")}


importlib.import_module("ssl")
# On s390x, OpenSSL has now opened /dev/z90crypt, and goes on using that number.
AT_START = open_files()


def send(stream: BinaryIO, message: object) -> None:
    pickle.dump(message, stream, protocol=4)
    stream.flush()


def fork(work: Callable[[], object], streams: tuple[int, ...]) -> int:
    """The child has `streams` as its standard ones, none of the agent's other files, and ends as Python would."""
    child = os.fork()
    if child:
        for each in streams:
            os.close(each)
        return child
    for number, each in enumerate(streams):
        os.dup2(each, number)
    for each in open_files() - AT_START:
        os.close(each)
    status = 0
    try:
        work()
    except SystemExit as end:
        status = end.code if isinstance(end.code, int) else bool(end.code and sys.stderr.write(f"{end.code}\n"))
    except BaseException:
        traceback.print_exc()
        status = 1
    _end(status)


def _end(status: int) -> NoReturn:
    try:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)


def answer(call: Call) -> Answer:
    """Like SSH, it also waits for the children that still hold the output."""
    words, given = call

    def work() -> None:
        os.setsid()
        os.initgroups("root", 0)  # as sudo would
        sys.argv = [os.path.join(TOOLS, words[0]), *words[1:]]
        if words[0] == "run_module.py":
            run_module.main()
        else:
            runpy.run_path(sys.argv[0], run_name="__main__")

    source = os.memfd_create("input")
    os.pwrite(source, given, 0)
    (output, output_end), (errors, errors_end) = os.pipe(), os.pipe()
    child = fork(work, (source, output_end, errors_end))
    read = {output: b"", errors: b""}
    with selectors.PollSelector() as pipes:
        for each in read:
            pipes.register(each, selectors.EVENT_READ)
        while pipes.get_map():
            for ready, _events in pipes.select():
                part = os.read(ready.fd, 1 << 16)
                read[ready.fd] += part
                if not part:
                    pipes.unregister(ready.fd)
                    os.close(ready.fd)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), read[output], read[errors]


def serve(handle: Callable[[Call], Answer], is_current: Callable[[], bool] = lambda: True) -> None:
    """It confirms each call first, so a caller that gets no confirmation knows that nothing ran."""
    # Not sys.stdin, whose buffer the forks inherit.
    with open(0, "rb", closefd=False) as calls, open(1, "wb", closefd=False) as answers:
        while calls.peek(1) and is_current():
            call = pickle.load(calls)
            send(answers, True)
            send(answers, handle(call))


class Loaded:
    """A process that has imported one module."""

    def __init__(self, name: str) -> None:
        def work() -> None:
            with contextlib.suppress(Exception):  # each call reports it
                importlib.import_module(run_module.PACKAGE + name)
                del sys.modules[run_module.PACKAGE + name]
            gc.freeze()
            serve(answer)

        (calls_end, calls), (answers, answers_end) = os.pipe(), os.pipe()
        fork(work, (calls_end, answers_end))
        self._calls, self._answers = os.fdopen(calls, "wb"), os.fdopen(answers, "rb")

    def answer(self, call: Call) -> Answer:
        send(self._calls, call)
        pickle.load(self._answers)
        answered: Answer = pickle.load(self._answers)
        return answered


def surroundings() -> list[tuple[str, int]]:
    paths = sorted(path for pattern in READ_AT_START for path in glob.glob(pattern))
    return [(path, os.stat(path).st_ctime_ns) for path in paths if os.path.exists(path)]


def main() -> None:
    loaded: dict[str, Loaded] = {}

    def handle(call: Call) -> Answer:
        script, *words = call[0]
        if script != "run_module.py":
            return answer(call)
        if words[0] not in loaded:
            importlib.import_module("ansible.module_utils.basic")
            loaded[words[0]] = Loaded(words[0])
        return loaded[words[0]].answer(call)

    at_start = surroundings()
    serve(handle, lambda: surroundings() == at_start)


main()
