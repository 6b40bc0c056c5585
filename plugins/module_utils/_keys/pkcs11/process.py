# SPDX-License-Identifier: GPL-3.0-or-later
"""Running PKCS#11 work in a process of its own.

A crash or a hang then becomes an error message, and each call sees the token as it is on disk.
"""

import os
import pickle
import select
import signal
import traceback
from typing import Callable, NoReturn, Sequence, TypeVar, Union

from ..._base import cache
from ..._base.errors import HostError
from ..._system import accounts, commands
from . import shared_memory

Result = TypeVar("Result")

READ_SECONDS = 120


class Crashed(HostError):
    """The work ended at an unknown point."""


@shared_memory.labelling_new()
def isolated(work: Callable[[], Result], groups: Union[str, Sequence[str]], writes: bool = False) -> Result:
    """Work that `writes` has no time limit and outlives the run: a kill in a login's write loses the token."""
    if writes:
        cache.forget_all()
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        os.close(reader)
        _serve(work, [groups] if isinstance(groups, str) else groups, writes, writer)
    os.close(writer)
    with os.fdopen(reader, "rb") as stream:
        if not select.select([stream], [], [], None if writes else READ_SECONDS)[0]:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            raise Crashed(f"The PKCS#11 library did not answer within {READ_SECONDS} seconds.")
        answer = stream.read()
    status = os.waitpid(child, 0)[1]
    if not answer:
        how = f"signal {os.WTERMSIG(status)}" if os.WIFSIGNALED(status) else f"status {os.WEXITSTATUS(status)}"
        raise Crashed(f"The process that called the PKCS#11 library ended with {how}.")
    error, result = pickle.loads(answer)
    if error:
        raise error
    return result  # type: ignore[no-any-return]


def silence(descriptors: Sequence[int]) -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(nowhere, descriptor)
    os.close(nowhere)


def _serve(work: Callable[[], object], groups: Sequence[str], writes: bool, writer: int) -> NoReturn:
    try:
        if writes:
            os.setsid()
            for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_IGN)
        # What a library prints would corrupt the module's JSON.
        silence([0, 1, 2])
        try:
            for group in groups:
                accounts.act_as_member(group)
            os.environ.update(commands.shared_environment())
            answer = pickle.dumps((None, work()))
        except (HostError, OSError) as error:
            answer = pickle.dumps((error, None))
        except Exception:
            answer = pickle.dumps((RuntimeError(traceback.format_exc()), None))
        with os.fdopen(writer, "wb") as stream:
            stream.write(answer)
    finally:
        os._exit(0)
