"""Stand-ins for IBM's products that the lab cannot install. Each is strict, keeps state, and uses a real token."""

import io
import json
import shlex
import tarfile
from pathlib import Path

from ..remote import Host

FOLDER = "/opt/stand-ins"
PROFILE = "/opt/IBM/WebSphere/AppServer/profiles/AppSrv01"


def install(host: Host, *products: str) -> None:
    """Each is the name of a function in install.sh, with its arguments."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.add(Path(__file__).parent, ".", filter=lambda member: None if "__pycache__" in member.name else member)
    host.sh(f"mkdir -p {FOLDER} && tar --no-same-owner -xC {FOLDER}", archive.getvalue())
    host.sh("\n".join([f"cd {FOLDER}; . ./install.sh", *products]))


def at_the_console(host: Host, kind: str, wishes: dict[str, str], **attributes: object) -> None:
    """Changes a WebSphere object as its administrator would."""
    words = shlex.join([kind, json.dumps(wishes), json.dumps(attributes)])
    host.sh(f"python3 {FOLDER}/websphere.py {PROFILE} change {words}")
