"""The default database: one SQLite file in WAL mode, with one connection per process."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

from duract.errors import StoreError
from duract.store import liveness, migrations
from duract.store.database import Database

BUSY_SECONDS = 60
_ADVICE = {
    sqlite3.SQLITE_FULL: "Free some space, then resume.",
    sqlite3.SQLITE_IOERR: "Check that the disk has space, then resume.",
    sqlite3.SQLITE_READONLY: "Make the file and its folder writable, then resume.",
    sqlite3.SQLITE_BUSY: f"Another program has kept it locked for {BUSY_SECONDS} s.",
}


class Sqlite(Database):
    is_local = True
    _shared: ClassVar["weakref.WeakValueDictionary[Path, Sqlite]"] = weakref.WeakValueDictionary()

    @classmethod
    def at(cls, path: Path) -> "Sqlite":
        return cls._shared.setdefault(path, cls(path))

    @classmethod
    def in_use(cls) -> list[Path]:
        """The databases that this process's agents and `Runs` are on."""
        return list(cls._shared)

    def __init__(self, path: Path) -> None:
        self.path = path
        self.location = str(path)
        self._locks = path.with_name(path.name + "-runners")
        self._mutex = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._synced = True

    def close(self) -> None:
        """The next use connects again."""
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    __del__ = close

    @property
    def connection(self) -> sqlite3.Connection:
        """Only for use inside `read`, `write` or `exclusive`."""
        with self._mutex:
            if self._connection is None:
                self.open(create=True)
            assert self._connection is not None
            return self._connection

    def open(self, *, create: bool) -> bool:
        with self._mutex, self._explained():
            if not self.path.exists():
                self.close()
                if not create:
                    return False
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    self.path.touch(mode=0o600, exist_ok=False)
            inode = self.path.stat().st_ino
            if self._connection is not None and inode == self._inode:
                return True
            self.close()
            connection = sqlite3.connect(
                self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connection, self._inode, self._synced = connection, inode, True
            ready = False
            try:
                ready = self._prepare(create)
            finally:
                if not ready:
                    self.close()
            return ready

    def _prepare(self, create: bool) -> bool:
        tables = {name for (name,) in self.execute("SELECT name FROM sqlite_master")}
        self.execute("PRAGMA synchronous = FULL")
        self.execute("PRAGMA journal_size_limit = 4194304")
        if "duract_format" in tables:
            if migrations.is_current(self, migrations.stored_version(self)):
                return True
        elif tables:
            raise StoreError(f"{self.path} is not a duract database. Name another file.")
        elif not create:
            return False
        else:
            self.path.chmod(0o600)
            self._enter_wal()
        with self.write():
            migrations.migrate(self)
        return True

    def _enter_wal(self) -> None:
        # SQLite does not wait for this lock, as it does for others, when processes race here.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self.connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
                self.connection.execute("PRAGMA journal_mode = WAL").fetchall()
                return
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def read(self) -> AbstractContextManager[None]:
        return self._transaction("BEGIN", None)

    def write(self, *, synced: bool = True) -> AbstractContextManager[None]:
        return self._transaction("BEGIN IMMEDIATE", synced)

    @contextmanager
    def _transaction(self, begin: str, synced: bool | None) -> Iterator[None]:
        with self._mutex:
            connection = self.connection
            if connection.in_transaction:
                yield
                return
            try:
                if synced is not None and synced != self._synced:
                    connection.execute(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
                    self._synced = synced
                connection.execute(begin)
                yield
                connection.execute("COMMIT")
            except sqlite3.Error as error:
                raise self._explain(error) from error
            finally:
                if connection.in_transaction:
                    connection.rollback()

    def execute(self, sql: str, params: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        with self._mutex:
            try:
                return self.connection.execute(sql, params).fetchall()
            except sqlite3.Error as error:
                raise self._explain(error) from error

    @contextmanager
    def exclusive(self) -> Iterator[sqlite3.Connection]:
        """The connection outside any transaction, for statements that must not be in one."""
        with self._mutex, self._explained():
            yield self.connection

    def hold(self, token: int) -> None:
        with self._explained():
            liveness.hold(self._locks, token)

    def drop(self, token: int) -> None:
        liveness.drop(self._locks, token)

    def alive(self, token: int) -> bool:
        with self._explained():
            return liveness.alive(self._locks, token)

    def shrink(self) -> None:
        for _ in range(0, self.execute("PRAGMA freelist_count")[0][0], 2000):
            with self.exclusive() as connection:
                connection.executescript("PRAGMA incremental_vacuum(2000)")
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from error

    def _explain(self, error: Exception) -> StoreError:
        if _code(error) == sqlite3.SQLITE_NOTADB or self.path.is_dir():
            return StoreError(f"{self.path} is not a duract database. Name another file.")
        cause = error.strerror if isinstance(error, OSError) else error
        advice = _ADVICE.get(_code(error), "")
        return StoreError(f"Cannot use the database {self.path}: {cause}. {advice}".strip())


def _code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


_forking: list[Sqlite] = []


def _before_fork() -> None:
    """A child that inherits a connection believes that it holds the parent's locks."""
    for database in list(Sqlite._shared.values()):
        database._mutex.acquire()
        _forking.append(database)
        database.close()


def _after_fork() -> None:
    while _forking:
        _forking.pop()._mutex.release()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
