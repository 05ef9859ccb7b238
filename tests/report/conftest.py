import pytest

from reports import Folder


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
