import pytest

from coagent.service.private import private_service


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("service")


@pytest.fixture(scope="session")
def address(folder):
    """One service for all the tests that leave it running."""
    with private_service(state=folder / "state", record=folder / "streams") as address:
        yield address


@pytest.fixture
def name(request):
    """A partner name that no other test uses."""
    return request.node.name[:150]
