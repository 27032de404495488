import pytest

from coagent.reports import pages
from tests.studies.study import bell


@pytest.fixture
def study(tmp_path, monkeypatch):
    """The folder of a small study of the bell task."""
    monkeypatch.syspath_prepend(bell.register(tmp_path / "site"))
    monkeypatch.setenv("COAGENT_WORKERS", "1")
    return bell.write_design(tmp_path / "study")


@pytest.fixture
def undrawn(monkeypatch):
    """Reports build their plots but do not render them, which takes most of their time."""
    monkeypatch.setattr(pages, "data_uri", lambda figure: "")
