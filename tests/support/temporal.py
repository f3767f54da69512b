"""A real Temporal development server on loopback, for tests and benchmarks."""

import socket
import subprocess
import time
from contextlib import contextmanager

from support import needs
from support.postgres import free_port


@contextmanager
def temporal_server():
    """Yields its address. It keeps its state in memory."""
    port = free_port()
    command = [needs.program("temporal"), "server", "start-dev", "--headless", "--ip", "127.0.0.1"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "--port", str(port)], **quiet) as process:
        try:
            while not _listens(port):
                assert process.poll() is None, "Temporal did not start"
                time.sleep(0.1)
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
