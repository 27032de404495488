import errno
import os

import pytest

from coagent import CoAgentError
from coagent.errors import import_extra
from coagent.files import read_toml, replacing


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("a = \u201cx\u201d", "straight quotes"),
        ("a =\u00a01", "no-break space"),
        ('a = "C:\\data"', "single quotes"),
        ("a = 0,5", "like 0.5"),
        ("a = True", "lower case"),
        ("a = word", "Put text in"),
        ("a = " + "9" * 5000, "digits"),
        ("a = " + "[" * 5000, "a.toml"),
    ],
    ids=range(8),
)
def test_a_slip_in_a_settings_file_is_named(line, hint, tmp_path):
    (tmp_path / "a.toml").write_text(f"b = 1\n{line}\n", encoding="utf-8")
    with pytest.raises(CoAgentError, match=hint):
        read_toml(tmp_path / "a.toml", dict)


@pytest.mark.parametrize(("number", "remedy"), [(errno.ENOSPC, "Free some space"), (errno.EACCES, "Close it")])
def test_a_failed_write_names_the_file_and_the_remedy(number, remedy, tmp_path):
    with pytest.raises(OSError, match=rf"a\.csv.*{remedy}"), replacing(tmp_path / "a.csv"):
        raise OSError(number, os.strerror(number))
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_names_its_package():
    with pytest.raises(CoAgentError, match=r'pip install "ftservo-python-sdk>=2"$'):
        import_extra("not_installed", "feetech")
