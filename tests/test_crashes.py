"""Short, seeded rounds of benchmarks/crashes.py, which asserts the promises itself."""

import json
import subprocess
import sys

from support.needs import ROOT


def trial(name, count, db):
    command = [
        sys.executable,
        ROOT / "benchmarks/crashes.py",
        name,
        f"--count={count}",
        f"--db={db}",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_killed_runs_repeat_no_effect_lose_no_step_and_finish(any_db):
    assert trial("kills", 30, any_db)["kills"] >= 30


def test_eight_processes_resuming_one_approval_run_the_tool_once(any_db):
    assert trial("races", 2, any_db)["races with one effect"] == 2


def test_sixteen_processes_share_a_new_file_without_a_lock_error(db):
    assert trial("crowd", 16, db)["runs finished"] == 48
