"""Real Postgres servers on loopback, for tests and benchmarks."""

import atexit
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from support import needs


def fresh_url():
    """A new, empty database: on DURACT_TEST_POSTGRES if set, else on this process's own server."""
    if given := os.environ.get("DURACT_TEST_POSTGRES"):
        url = new_database(given)
        atexit.register(_administer, given, f"DROP DATABASE {urlsplit(url).path[1:]} (FORCE)")
        return url
    return new_database(_own_server().url)


def new_database(server_url, options=""):
    name = f"duract_{secrets.token_hex(6)}"
    _administer(server_url, f"CREATE DATABASE {name} {options}")
    return urlsplit(server_url)._replace(path=f"/{name}").geturl()


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class Server:
    """A throwaway server, for a `with` block. Only a `durable` one syncs to disk."""

    def __init__(self, *, durable=False):
        self._bin = _programs()
        self._folder = Path(tempfile.mkdtemp(prefix="duract-postgres-"))
        self._as = {"cwd": self._folder}
        if os.geteuid() == 0:  # Postgres refuses to run as root
            self._as["user"] = "nobody"
            shutil.chown(self._folder, "nobody")
        self._settings = {
            "port": free_port(),
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "max_connections": 300,
            "fsync": "on" if durable else "off",
        }
        self.password = secrets.token_hex(8)
        self.url = f"postgresql://test:{self.password}@127.0.0.1:{self._settings['port']}/postgres"
        self._process = None

    def __enter__(self):
        (self._folder / "password").write_text(self.password)
        (self._folder / "password").chmod(0o644)  # the folder is private
        options = "-D data -U test --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync"
        subprocess.run(
            [self._bin / "initdb", *options.split()],
            check=True,
            stdout=subprocess.DEVNULL,
            **self._as,
        )
        self.start()
        return self

    def __exit__(self, *error):
        self.stop(crash=True)
        shutil.rmtree(self._folder)

    def start(self):
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        log = self._folder / "log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                [self._bin / "postgres", "-D", "data", *settings],
                stdout=output,
                stderr=output,
                **self._as,
            )
        while self._process.poll() is None:
            try:
                return _administer(self.url, "SELECT 1")
            except psycopg.OperationalError:
                time.sleep(0.05)
        raise RuntimeError(f"Postgres did not start:\n{log.read_text()}")

    def stop(self, *, crash=False):
        """After a `crash`, the next start recovers from the write-ahead log."""
        self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self._process.wait()


@cache
def _own_server():
    server = Server().__enter__()
    atexit.register(server.__exit__)
    return server


def _programs():
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(debian, key=lambda path: float(path.parts[-3]), default=None)
    return Path(newest or needs.program("initdb")).parent


def _administer(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(sql)
