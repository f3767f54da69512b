"""The runs that need a runner and no person: submitted, decided, expired, drained or crashed."""

import math
import time
from dataclasses import dataclass

from duract.errors import UsageError
from duract.store.log import Log
from duract.store.rows import RunRow

LONGEST_DELAY_SECONDS = 60


def submit(log: Log, run_id: str, task: str, name: str, source: dict[str, str]) -> None:
    """Records a run for a worker to start. Repeating it with the same id and task does nothing."""
    details = {"start": {"input": task}, **({"source": source} if source else {})}
    run = RunRow(run_id, run_id, name=name, status="waiting", task=task, details=details)
    log.db.open(create=True)
    with log.db.write():
        if not log.insert(run):
            there = log.row(run_id)
            if (there.name, there.task) != (name, task):
                raise UsageError(f"There is already another run {run_id!r}. Choose another id.")


def is_ready(log: Log, run: RunRow) -> bool:
    status = log.status(run)
    return status == "crashed" or (status == "waiting" and not log.pending_in(run))


def deaths(log: Log, run: RunRow) -> int:
    """How many runners have died in a row with no step finished, by it or by a run inside it."""
    if log.status(run) != "crashed":
        return 0
    lately = (row for row in log.thread(run.thread) if row.updated >= run.updated)
    return 1 + min([run.crashes, *(row.crashes for row in lately if row.status == "running")])


def give_up(log: Log, seen: RunRow, reason: str) -> None:
    """Marks a crashed run as failed, unless it has changed since it was `seen`."""
    with log.db.write():
        run = log.row(seen.id, lock=True)
        if (run.status, run.runner) == ("running", seen.runner):
            free = {"runner": None, "request": None, "crashes": 0, "updated": time.time()}
            log.update(run, status="failed", error=reason, **free)


def requeue(log: Log, run_id: str) -> None:
    """Makes a run that failed through no fault of its own a crashed one, which workers take."""
    with log.db.write():
        run = log.row(run_id, lock=True)
        if run.status == "failed":
            log.update(run, status="running", error=None, updated=time.time())


@dataclass
class _Watch:
    changed: float = 0
    progress: int = 0
    """Both are sums over the thread: of `updated`, and of steps and crashes."""
    blocked_until: float = 0
    retry_at: float = 0
    delay: float = 0


class Backlog:
    """Finds ready root runs with one light query. It reads a run's calls only when the run has
    changed or one of its requests has expired."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._watched: dict[str, _Watch] = {}

    def due(self) -> list[str]:
        """The runs worth a look now, those that have been left longest first."""
        db, now = self._log.db, time.time()
        if not db.open(create=False):
            return []
        found = db.execute(
            "SELECT r.id, r.runner, SUM(m.updated), SUM(m.step_count + m.crashes)"
            " FROM duract_runs r JOIN duract_runs m ON m.thread = r.thread"
            " WHERE r.status IN ('waiting', 'running') AND r.parent IS NULL"
            " GROUP BY r.id ORDER BY r.updated"
        )
        watched, due = {}, []
        for run_id, runner, changed, progress in found:
            watch = self._watched.get(run_id)
            if watch is None or watch.progress != progress:
                watch = _Watch(progress=progress)
            if watch.changed != changed:
                watch.changed, watch.blocked_until = changed, 0
            watched[run_id] = watch
            if max(watch.blocked_until, watch.retry_at) <= now and not (
                runner is not None and db.alive(runner)
            ):
                due.append(run_id)
        self._watched = watched
        return due

    def take(self, run_id: str) -> RunRow | None:
        """The run, if it is ready. While it gets nowhere, it is due again ever more rarely."""
        log, watch = self._log, self._watched[run_id]
        run = log.find(run_id)
        if run is None or log.status(run) not in ("waiting", "crashed"):
            return None
        if run.status == "waiting" and (pending := log.pending_in(run)):
            watch.blocked_until = min(item.expires or math.inf for item in pending)
            watch.delay = 0
            return None
        watch.delay = min(2 * watch.delay or 1, LONGEST_DELAY_SECONDS)
        watch.retry_at = time.time() + watch.delay
        return run
