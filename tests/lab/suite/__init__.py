"""The test suite's stages, and the runner behind `make test`."""

from .. import BUILD

RESULTS = BUILD / "results"
