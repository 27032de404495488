import pytest

from tests.studies.study import bell


@pytest.fixture
def study(tmp_path, monkeypatch):
    """The folder of a small study of the bell task."""
    monkeypatch.syspath_prepend(bell.register(tmp_path / "site"))
    monkeypatch.setenv("COAGENT_WORKERS", "1")
    return bell.write_design(tmp_path / "study")
