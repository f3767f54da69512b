"""The command line, in this process or in another."""

import contextlib
import io
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from unittest.mock import patch

from duract.cli import main


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def duract(*args):
    out, err, code = io.StringIO(), io.StringIO(), 0
    with (
        patch.object(sys, "argv", ["duract", *map(str, args)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as exit:
            code = exit.code or 0
    return Result(code, out.getvalue(), err.getvalue())


def spawn(*args, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    command = [sys.executable, "-P", "-m", "duract", *map(str, args)]
    return subprocess.Popen(command, env=os.environ | (env or {}), **options)


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found
