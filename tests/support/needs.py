"""What a test needs from outside the repository."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def absent(reason):
    """Skips the test. `.ci/run` provides everything, so there it fails instead."""
    if os.environ.get("DURACT_TEST_EVERYTHING"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    return shutil.which(name) or absent(f"{name} is not on PATH")


def data(name):
    """A file of the public test data, which is kept beside the repository under its own terms."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the test data {name} is absent")
    return path
