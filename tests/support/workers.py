"""Small pieces that the tests of workers share."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from langgraph.runtime import RunControl
from typer.testing import CliRunner

from duract.cli import app


def submit(agent, task, run_id="r", *flags):
    command = ["submit", task, "--agent", agent, "--id", run_id, *flags]
    assert CliRunner().invoke(app, command, catch_exceptions=False).stdout == f"{run_id}\n"


@contextmanager
def in_background(work):
    """Calls `work(control)` on a thread, and drains it when the block ends."""
    control = RunControl()
    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(work, control)
        try:
            yield control
        finally:
            control.request_drain()
            working.result()
