"""warm_ansible.py ADDRESS: runs ansible-playbook in forks of a process that has imported Ansible and the collection.

Those imports are half of a short run. It ends with its standard input.
"""

import atexit
import gc
import importlib
import os
import pickle
import select
import shutil
import signal
import socket
import sys
import tempfile
from typing import NoReturn

from ansible import cli, constants
from ansible.cli import playbook
from ansible.plugins import loader

COLLECTION = "ansible_collections.zlinux.crypto.plugins."
OF_EVERY_RUN = ("lookup.rollout", "action.rollout", "action.steps", "action.report")
OF_ANSIBLE = {
    loader.inventory_loader: ("host_list", "script", "auto", "yaml"),
    loader.strategy_loader: ("linear", "free"),
    loader.connection_loader: ("ssh", "local"),
    loader.become_loader: ("sudo",),
    loader.shell_loader: ("sh",),
}


def warm_up() -> None:
    loader.init_plugin_loader()
    cli.init_plugin_loader = lambda *_given: None  # a second call would warn
    for plugins, names in OF_ANSIBLE.items():
        for name in names:
            plugins.get(name, class_only=True)
    for name in OF_EVERY_RUN:
        importlib.import_module(COLLECTION + name)
    templates = importlib.import_module(COLLECTION + "plugin_utils._report.page")._environment()
    for name in templates.list_templates(["j2"]):
        templates.get_template(name)
    gc.collect()
    gc.freeze()


def run(connection: socket.socket) -> NoReturn:
    """Takes the caller's output, folder and environment, and answers with the exit status."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    (output,) = socket.recv_fds(connection, 1, 1)[1]
    sys.argv, folder, inventory, environment = pickle.load(connection.makefile("rb"))
    for number, descriptor in enumerate((os.open(os.devnull, os.O_RDONLY), output, output)):
        os.dup2(descriptor, number)
    os.close(output)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    atexit._clear()
    constants.DEFAULT_HOST_LIST = [inventory]
    constants.DEFAULT_LOCAL_TMP = tempfile.mkdtemp(dir=constants.DEFAULT_LOCAL_TMP)
    try:
        playbook.main()
    except SystemExit as end:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        shutil.rmtree(constants.DEFAULT_LOCAL_TMP)
        connection.sendall(b"%d" % int(end.code or 0))
    finally:
        os._exit(0)


def main() -> None:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(sys.argv[1])
    listener.listen()
    warm_up()
    print("ready", flush=True)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as connection:
            if os.fork() == 0:
                listener.close()
                run(connection)


main()
