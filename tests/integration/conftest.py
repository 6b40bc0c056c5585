import pytest

from lab import hosts, snapshots
from lab.faults import Subject
from lab.remote import Host
from lab.sweeps import SweptHost


@pytest.fixture(scope="module")
def start_host(request):
    """Starts containers that last as long as the test file."""
    started = []

    def start(role, image="debian13-stack", options=(), slow_logins=False):
        name = f"{request.path.stem.removeprefix('test_').replace('_', '-')}-{role}"
        started.append(name)
        hosts.start(name, image, options, slow_logins)
        return Host(name)

    yield start
    hosts.remove(*started)


@pytest.fixture(scope="module")
def shared_host(start_host):
    return start_host("host")


@pytest.fixture
def host(shared_host):
    """With the packages installed and nothing set up."""
    shared_host.reset()
    return shared_host


@pytest.fixture(params=["soft", "softhsm"])
def kind(request):
    return request.param


@pytest.fixture(scope="module", params=["soft", "softhsm"])
def subject(request, start_host):
    """A converged web server of the fault campaign, with a small file system to fill."""
    made = Subject(request.param, SweptHost(start_host(request.param, options=["--tmpfs=/small:size=16m"])))
    snapshots.converged(made.host, made.declared())
    return made
