import device
import pytest


@pytest.fixture
def fresh_device() -> None:
    device.reset()
