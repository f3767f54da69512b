"""Watches the database for ready runs. Whoever makes a decision need tell nobody else of it."""

import logging
import time
from collections.abc import Collection, Iterator

from duract.errors import StoreError
from duract.store.backlog import Backlog
from duract.store.rows import RunRow
from duract.workers.roster import Roster

POLL_SECONDS = 0.25

logger = logging.getLogger("duract.worker")


class Watcher:
    """Fails if the database cannot be used at the start, and waits out any later outage."""

    def __init__(self, roster: Roster) -> None:
        roster.log.db.open(create=False)
        self._roster, self._backlog = roster, Backlog(roster.log)
        self.outage: StoreError | None = None
        self.rest = POLL_SECONDS
        """How long to wait before asking again: at least ten times what the last query took."""

    def ready(self, busy: Collection[str] = ()) -> Iterator[RunRow]:
        try:
            started = time.monotonic()
            due = self._backlog.due()
            self.rest = min(max(POLL_SECONDS, 10 * (time.monotonic() - started)), 10)
            self.outage = None
            for run_id in due:
                run = None if run_id in busy else self._backlog.take(run_id)
                if run and self._roster.covers(run):
                    yield run
        except StoreError as error:
            if self.outage is None:
                logger.warning("%s The worker keeps trying.", error)
            self.outage = error
