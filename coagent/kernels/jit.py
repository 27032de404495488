"""The one decorator for compiled code, and the array types that kernels take."""

import hashlib
import logging
import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray
from platformdirs import user_cache_path

from coagent.kernels.shortcuts import quick_njit

F32 = NDArray[np.float32]
F64 = NDArray[np.float64]
I64 = NDArray[np.int64]
Bools = NDArray[np.bool_]
Records = NDArray[Any]

COMPILING = "Compiling for this machine, which can take a quarter of a minute. Later starts are quick."

Function = TypeVar("Function", bound=Callable[..., Any])


class _Announcer(event.Listener):
    """Explains the pause, once, when a kernel is not in the cache."""

    announced = False

    def on_start(self, event: Any) -> None:
        if not self.announced and event.data["dispatcher"].py_func.__module__.startswith("coagent."):
            self.announced = True
            logging.getLogger("coagent").warning(COMPILING)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def awaits_compiling(function: Any) -> bool:
    """Whether a kernel is neither loaded nor in the cache, and will be cached once compiled."""
    if getattr(function, "signatures", True) or not function.stats.cache_path:
        return False
    return not any(
        Path(function.stats.cache_path).glob(
            f"*.{function.__name__}-*.py{sys.version_info[0]}{sys.version_info[1]}*.nbi"
        )
    )


@cache
def cache_folder(package: str) -> Path | None:
    """Where the kernels of a top-level package are cached, or None with nowhere writable.

    Numba notices edits to a kernel's own file only, so the folder is named for every source that it might call.
    """
    sources, module = sorted(Path(__file__).parent.rglob("*.py")), sys.modules[package]
    if package != "coagent":  # elsewhere, every folder that holds a kernel
        files = [path for home in getattr(module, "__path__", []) for path in Path(home).rglob("*.py")]
        folders = {path.parent for path in files if b"@kernel" in path.read_bytes()}
        sources += sorted(path for path in files if path.parent in folders)
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for source in sources:
        digest.update(source.read_bytes())
    home = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("coagent", appauthor=False)
    folder = Path(home) / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        warnings.warn(f"Compiling on every start. Set NUMBA_CACHE_DIR to a writable folder: {error}", stacklevel=2)
        return None
    return folder


def kernel(*, vectorise: bool = False, inner: bool = False, **options: Any) -> Callable[[Function], Function]:
    """Compile on first call, without the GIL, and cache the result.

    `vectorise` lets sums be reordered and fused; NaN checks still work. `inner` is for a kernel that only other
    kernels call, and saves the time of compiling a Python entry to it. Other options go to `numba.njit`:
    `_nrt=False` drops reference counting from a kernel that allocates nothing.
    """

    def compile_lazily(function: Function) -> Function:
        folder = None if inner else cache_folder(function.__module__.partition(".")[0])
        fastmath = {"reassoc", "contract"} if vectorise else False
        chosen = {"cache": folder is not None, "nogil": True, "error_model": "numpy", "fastmath": fastmath} | options
        config: Any = numba.config
        usual, config.CACHE_DIR = config.CACHE_DIR, str(folder or "")
        try:
            return cast(Function, quick_njit(function, inner, **chosen))
        finally:
            config.CACHE_DIR = usual

    return compile_lazily
