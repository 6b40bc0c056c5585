"""Marks for tests that need what a machine may lack. Each has one reason, so `make test` reports it in one line."""

import os
import shutil
from pathlib import Path

import pytest

SAMPLES = Path(os.environ.get("ZLINUX_SAMPLES") or "/nonexistent")

samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="ZLINUX_SAMPLES names no folder of captured output")
jdk = pytest.mark.skipif(not shutil.which("javac"), reason="no JDK is installed")
