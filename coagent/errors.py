"""Errors that a user can put right, and help in wording them."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class CoAgentError(ValueError):
    """Bad input or a missing prerequisite. The command line prints the message alone."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> CoAgentError:
    """The error for a misspelt name, with the nearest real ones."""
    names = list(known)
    folded = {other.casefold(): other for other in names}
    nearest = [folded[match] for match in get_close_matches(name.casefold(), folded)]
    if nearest:
        return CoAgentError(f"There is no {kind} {name!r}. Did you mean {' or '.join(map(repr, nearest))}?")
    listed = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
    return CoAgentError(f"There is no {kind} {name!r}. The choices are: {listed or 'none'}.")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say in one line how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise CoAgentError(f"This needs the {extra} extra. Run: {install_command(extra)}") from error


def install_command(extra: str) -> str:
    """The command that adds an extra's packages, however coagent itself was installed."""
    from importlib.metadata import requires

    lines = [line.partition(";") for line in requires("gvf-coagent") or []]
    return "pip install " + " ".join(f'"{name.strip()}"' for name, _, when in lines if when.endswith(f"'{extra}'"))
