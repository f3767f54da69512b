"""Deletes old runs, or only their old checkpoints."""

import time
from collections.abc import Sequence

from duract.records import Status
from duract.store.log import Log
from duract.store.rows import RunRow


def prune(
    log: Log, statuses: Sequence[Status], older_than: float, *, checkpoints_only: bool
) -> list[str]:
    """Returns the ids of the root runs that were pruned, with all that was nested in them.

    A run inside a parent graph's thread is only pruned once it is done: without its journal, a
    parent that resumed it could not know which of its calls had run.
    """
    from duract.store.checkpointer import Checkpointer

    saver = Checkpointer(log.db)
    saver.setup()
    cutoff = time.time() - older_than
    pruned = []
    for candidate in log.select(statuses):
        with log.db.write(synced=False):
            run = log.find(candidate.id, lock=True)
            if run is None or run.updated > cutoff or log.status(run) not in statuses:
                continue
            family = log.family(run)
            if _is_needed(log, run) or any(log.is_live(member) for member in family):
                continue
            if run.parent is not None and (checkpoints_only or run.status != "done"):
                continue
            if checkpoints_only:
                saver.prune([run.id])
            else:
                for member in family:
                    log.delete_steps(member.id)
                    log.db.execute("DELETE FROM duract_runs WHERE id = ?", [member.id])
                if run.parent is None:
                    saver.delete_thread(run.id)
            pruned.append(run.id)
    log.db.shrink()
    return pruned


def _is_needed(log: Log, run: RunRow) -> bool:
    """A kept run needs what is nested in it, and a fork reads its origin's state as it starts."""
    if run.parent is not None and log.find(run.parent) is not None:
        return True
    forks = log.db.execute("SELECT id FROM duract_runs WHERE forked_from = ?", [run.id])
    return any("start" in log.row(fork_id).details for (fork_id,) in forks)
