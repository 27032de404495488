import pytest

from coagent.service.private import private_service


@pytest.fixture(scope="session")
def address():
    with private_service() as address:
        yield address
