# SPDX-License-Identifier: GPL-3.0-or-later
"""The JVM options that a service has without us. The last of two values for a property counts."""

import re
import shlex
from typing import Iterable, List, Mapping, NamedTuple, Optional, Sequence

from ..._base.errors import HostError
from ..._system import disk, systemd

VARIABLE = "JAVA_TOOL_OPTIONS"
SECURITY_FILE = "java.security.properties"
# What decides which providers a JVM has, and how they work. Any other option that is found may hold a password.
OF_CRYPTO = re.compile(
    r"-D(java\.security\.(properties|disableSystem|egd)|java\.(library\.path|ext\.dirs)|jdk\.(security|tls|native)"
    r"|semeru\.|com\.ibm\.(crypto|fips|jsse2|pkcs11)|(com\.)?redhat\.|sun\.security\.)(?![^=]*([Pp]ass|[Ss]ecret))"
    r"|-X(jit|enablefips)|--(add-(opens|exports|modules)|limit-modules)="
)
# These would take the service's ports, memory or log files, or show a secret in the list of processes.
ONLY_FOR_THE_SERVICE = re.compile(
    r"-(javaagent|agent|verbose|X(run|m[snx]|log|verbose|dump|trace|shareclasses))|-XX:.*(RAM|PreTouch|Flight|File|Path)"
    r"|-D(com\.sun\.management|java\.(security\.manager|system\.class|util\.logging)|[^=]*([Pp]ass|[Ss]ecret|[Tt]oken|\.pin|Pin))"
    r"|-(-[\w-]+|cp|classpath|p|m|jar)$"
)


class Own(NamedTuple):
    earlier: List[str]  # ours come after these
    later: List[str]  # and these after ours

    def value(self, name: str) -> Optional[str]:
        return value_in([*self.earlier, *self.later], name)


def value_in(options: Sequence[str], name: str) -> Optional[str]:
    values = [each.partition("=")[2] for each in options if each.partition("=")[0] == f"-D{name}"]
    return values[-1] if values else None


def in_lines(text: str) -> List[str]:
    """Of a file with one option on each line."""
    return list(filter(OF_CRYPTO.match, map(str.strip, text.splitlines())))


def in_words(texts: Iterable[str]) -> List[str]:
    """Of command lines and variables."""
    return [word for text in texts for word in _words(text) if OF_CRYPTO.match(word)]


def for_a_trial(options: Sequence[str]) -> List[str]:
    return [each for each in options if not ONLY_FOR_THE_SERVICE.match(each)]


def around_block(text: str) -> Own:
    """Of a file of options that has our lines, or gets them at its end."""
    before, _ours, after = disk.with_block(text, "\0").partition("\0")
    return Own(in_lines(before), in_lines(after))


def of_unit(unit: str, our_drop_in: str, carries_ours: bool) -> Own:
    """A start script is taken to put any other variable's options on the command line, which beats VARIABLE."""
    settings, variables = systemd.settings(unit, our_drop_in), systemd.variables(unit, our_drop_in)
    for path in (each.lstrip("-") for each in settings.get("EnvironmentFile", [])):
        assigned = systemd.variables_in(path)
        variables.update(assigned)
        if carries_ours and VARIABLE in assigned:
            raise HostError(
                f"{path} sets {VARIABLE}, which would replace the options that {unit} needs from the collection. "
                "Move that line into the unit as Environment=, or its options into `jvm_options`."
            )
    return from_variables(variables, [name for name in variables if name != VARIABLE], settings.get("ExecStart", []))


def from_variables(variables: Mapping[str, str], later: Iterable[str], commands: Iterable[str] = ()) -> Own:
    return Own(
        in_words([variables.get(VARIABLE, "")]), in_words([*(variables.get(each, "") for each in later), *commands])
    )


def _words(text: str) -> List[str]:
    """Also those inside the quoted command of `sh -c`."""
    try:
        words = shlex.split(text)
    except ValueError:
        words = text.split()
    return [
        part
        for word in words
        for part in (_words(word) if re.match(r"[^-=]\S* .*-[DX]", word) and "=" not in word.split()[0] else [word])
    ]
