"""Fixtures for every pytest suite. Plain functions are in tests/helpers."""
import shutil

import pytest

from helpers.command import SANITIZED, SHARED


@pytest.fixture
def shared():
    """The folder of recordings and samples that are not ours to ship."""
    if not SHARED.is_dir():
        pytest.skip("needs ../shared")
    return SHARED


@pytest.fixture
def program():
    """program("nvcc") is its path, or skips the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"needs {name}")


@pytest.fixture
def unsanitized():
    """For tests that cap memory, preload a library or package the build."""
    if SANITIZED:
        pytest.skip("needs a build without sanitizers")
