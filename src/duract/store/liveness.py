"""Tells whether a runner on this machine is alive, by a lock that the kernel frees when it dies.

Each token is one locked byte of one file. These locks belong to a process and are all lost when
it closes any descriptor of the file, so the process keeps one, for as long as it holds a token.
Unlike `flock`, they are not inherited by a child that a tool forks.
"""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_mutex = threading.Lock()
_files: dict[Path, tuple[int, set[int]]] = {}


def hold(path: Path, token: int) -> None:
    with _opened(path, os.O_RDWR | os.O_CREAT) as (descriptor, held):
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, token)
        held.add(token)


def drop(path: Path, token: int) -> None:
    if path in _files:
        with _opened(path, os.O_RDONLY) as (descriptor, held):
            fcntl.lockf(descriptor, fcntl.LOCK_UN, 1, token)
            held.discard(token)


def alive(path: Path, token: int) -> bool:
    try:
        with _opened(path, os.O_RDONLY) as (descriptor, held):
            if token in held:
                return True
            try:
                fcntl.lockf(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, token)
            except (BlockingIOError, PermissionError):
                return True
            fcntl.lockf(descriptor, fcntl.LOCK_UN, 1, token)
            return False
    except FileNotFoundError:
        return False


@contextmanager
def _opened(path: Path, flags: int) -> Iterator[tuple[int, set[int]]]:
    with _mutex:
        descriptor, held = _files[path] = _files.get(path) or (os.open(path, flags, 0o600), set())
        try:
            yield descriptor, held
        finally:
            if not held:
                del _files[path]
                os.close(descriptor)


def _forget() -> None:
    global _mutex
    _mutex = threading.Lock()
    _files.clear()


os.register_at_fork(after_in_child=_forget)
