"""Keeps a spawned process from outliving the one that started it."""

import multiprocessing
import os
import threading


def follow_parent() -> None:
    """End this process as soon as its parent ends, even by kill -9."""
    threading.Thread(target=_wait_for_parent, daemon=True).start()


def _wait_for_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
