"""One runner's hold on one run. All that a runner writes goes through it."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from duract.errors import RunBusy
from duract.records import Status
from duract.store.log import Log
from duract.store.prompts import Part, PromptWriter
from duract.store.rows import NOT_BEGUN, CallRow, RunRow, StepRow


class Journal:
    def __init__(self, log: Log, run: RunRow) -> None:
        self.log = log
        self.run = run
        """The row as this runner last read or wrote it."""
        self.token = secrets.randbits(62)
        self._prompts = PromptWriter(log.db, run.id)
        self._has_stepped = False

    def claim(self) -> None:
        """Takes the run. The caller holds a write in which it read `run` and found it free."""
        log, run = self.log, self.run
        for call in log.unresolved(run.id):
            if call.catch_up(runner_alive=False):
                log.save_call(run.id, call)
        log.update(
            run,
            crashes=run.crashes + (run.status == "running"),
            status="running",
            runner=self.token,
            request="cancel" if run.request == "cancel" else None,
            error=None,
            details=run.details,
            updated=time.time(),
        )

    @contextmanager
    def write(self, *, synced: bool = True) -> Iterator[None]:
        """A transaction that commits only if the run is still ours."""
        db = self.log.db
        with db.write(synced=synced):
            sql = f"SELECT runner FROM duract_runs WHERE id = ?{db.for_update}"
            if db.execute(sql, [self.run.id]) != [(self.token,)] or not db.alive(self.token):
                raise RunBusy(f"This runner has lost its hold on run {self.run.id!r}.")
            yield

    def request(self, lineage: Sequence[str]) -> str | None:
        """ "cancel" or "pause", if either was asked of one of these runs."""
        marks = ", ".join("?" * len(lineage))
        sql = f"SELECT MIN(request) FROM duract_runs WHERE id IN ({marks})"
        found: str | None = self.log.db.execute(sql, lineage)[0][0]
        return found

    def add_step(
        self, step: StepRow, calls: Sequence[CallRow], prompt: Sequence[Part] | None
    ) -> None:
        """Numbers and records a step. The log is only appended to, even after time travel.

        There is no `prompt` if `update_state` wrote the step.
        """
        log, run = self.log, self.run
        with self.write(synced=False):
            if prompt is not None and not self._has_stepped:
                self.skip_calls()
                run.details.pop("start", None)
                run.details.pop("message", None)
                log.update(run, details=run.details)
            step.number = run.step_count + 1
            for call in calls:
                call.step = step.number
            log.add_step(run.id, step, calls)
            if prompt is not None:
                self._prompts.add(step.number, prompt)
            log.update(
                run,
                step_count=step.number,
                answer=step.answer,
                stopped=step.stopped,
                input_tokens=run.input_tokens + step.input_tokens,
                output_tokens=run.output_tokens + step.output_tokens,
                crashes=0,
                updated=time.time(),
                **({} if step.task is None else {"task": step.task}),
            )
        self._has_stepped = True

    def unsaved_step(self, checkpoint: str | None) -> tuple[StepRow, list[CallRow]] | None:
        """The step that began at this checkpoint, if an earlier runner stopped before the next."""
        log, run = self.log, self.run
        for last in () if self._has_stepped else log.step_rows(run.id, run.step_count):
            if checkpoint and last.checkpoint == checkpoint:
                return last, log.call_rows(run.id, last.number)
        return None

    def skip_calls(self, keep: Sequence[str] = ()) -> None:
        skip_calls(self.log, self.run.id, keep)

    def save(self, call: CallRow, *, synced: bool = True) -> None:
        with self.write(synced=synced):
            self.log.save_call(self.run.id, call)

    def release(self, status: Status, **changes: object) -> None:
        """Gives the run up, honouring a request that came too late for the last boundary."""
        log = self.log
        try:
            with self.write():
                run = self.run = log.row(self.run.id)
                if run.request == "cancel" and status != "done":
                    status = "cancelled"
                elif run.request == "pause" and status == "waiting":
                    status = "paused"
                if status == "cancelled":
                    self.skip_calls()
                free = {"runner": None, "request": None, "crashes": 0, "updated": time.time()}
                log.update(run, status=status, **free, **changes)
        finally:
            log.db.drop(self.token)


def skip_calls(log: Log, run_id: str, keep: Sequence[str] = ()) -> None:
    """Withdraws the calls that have not begun and now never will."""
    for call in log.unresolved(run_id):
        if (call.status in NOT_BEGUN or call.status == "suspended") and call.id not in keep:
            call.status, call.schema = "skipped", None
            log.save_call(run_id, call)
