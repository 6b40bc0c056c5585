import itertools

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import ap
from ansible_collections.zlinux.crypto.plugins.module_utils._system import sysfs
from lab.acme_ca import AcmeCa
from lab.card import snapshot
from lab.card.model import Bus
from lab.folder_controller import FolderController
from lab.folder_fleet import Fleet
from lab.folder_host import FolderHost
from lab.issuance_role import Issuance


@pytest.fixture
def plug(tmp_path, monkeypatch):
    """Gives the host code the sysfs of a machine with these cards, after the security officer's steps."""
    machines = itertools.count()

    def with_cards(cards=None, settings=(), officer=(), **layout):
        bus, folder = Bus(cards, **layout), tmp_path / f"sys{next(machines)}"
        bus.settings.update(settings)
        for step in officer:
            bus.administer(*step)
        snapshot.write(bus.sysfs(), folder)
        monkeypatch.setattr(sysfs, "ROOT", str(folder))
        return folder

    monkeypatch.setattr(ap, "MDEVCTL_DEFINITIONS", str(tmp_path / "mdevctl"))
    return with_cards


@pytest.fixture
def host(tmp_path, monkeypatch):
    return FolderHost(tmp_path / "host", monkeypatch)


@pytest.fixture
def controller(host, tmp_path, monkeypatch):
    return FolderController(tmp_path / "controller", host, monkeypatch)


@pytest.fixture
def ca(monkeypatch):
    return AcmeCa(monkeypatch)


@pytest.fixture
def issuance(controller, ca):
    return Issuance(controller, ca)


@pytest.fixture
def fleet(issuance):
    return Fleet(issuance)
