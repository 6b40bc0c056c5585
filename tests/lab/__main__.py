"""python -m lab up [--PODMAN-OPTION]... NAME=IMAGE[+CARDS]... | down NAME... | clean | forget-images"""

import sys

from . import hosts, images, vm


def main(command: str = "", *words: str) -> None:
    if command == "up" and all(word.count("=") == 1 for word in words):
        options = [word for word in words if word.startswith("--")]
        hosts.start_all(dict(word.split("=") for word in words if word not in options), options)
    elif command == "down":
        hosts.remove(*words)
    elif command == "clean":
        vm.stop_all()
        hosts.remove_all()
    elif command == "forget-images":
        images.remove_all()
    else:
        raise SystemExit(__doc__)


main(*sys.argv[1:])
