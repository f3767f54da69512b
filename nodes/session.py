"""One runner's time with one run: from claiming it to giving it up."""

import logging
from collections.abc import Callable
from typing import Any, NoReturn

from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphBubbleUp, GraphDrained, GraphInterrupt
from langgraph.types import Interrupt

from duract import flow, internals
from duract.errors import DuractError, RunBusy, RunCancelled, StaleDecision, UsageError
from duract.flow import Flow
from duract.nodes import interrupts, parents
from duract.nodes.setup import Setup
from duract.records import Pending, Status
from duract.runs import checked_id
from duract.store.checkpointer import JOURNAL
from duract.store.journal import Journal
from duract.store.rows import RunRow, digest, interrupt_id, short_id

SESSION = "__duract_session"
CALL = "__duract_call"
"""Keys of `configurable`: the session, and the call that a nested run is inside."""

logger = logging.getLogger("duract")


class Session:
    """`namespace` is that of the graph which the nodes are in: empty for a root run."""

    def __init__(self, setup: Setup, config: RunnableConfig, namespace: str) -> None:
        conf = config["configurable"]
        outer: Session | None = conf.get(SESSION) if namespace else None
        thread = conf.get("thread_id")
        if thread is None:
            thread = outer.run.thread if outer else short_id()
        thread = checked_id(str(thread))
        run = RunRow(thread, thread, name=setup.name)
        if namespace:
            run.id = f"{thread}.{setup.name}-{digest(namespace)[:8]}"
            run.parent, run.parent_call = (
                (outer.run.id, conf.get(CALL)) if outer else (thread, None)
            )
        self.setup, self.log, self.namespace = setup, setup.log, namespace
        self.journal = Journal(self.log, run)
        self.lineage: list[str] = [*(outer.lineage if outer else ()), run.id]
        self.volatile: bool = bool(outer and outer.volatile) or internals.saves_only_at_exit(config)
        """The graph around it keeps no checkpoints while it runs, so a crash would lose its id."""
        self.held = False
        self.forgiving = False
        """It was resumed after failing, so the model starts with no strikes."""
        self.refusal: str | None = None
        self.waiting = False

    @property
    def run(self) -> RunRow:
        return self.journal.run

    def attach(self, config: RunnableConfig) -> RunnableConfig:
        ours = {SESSION: self, JOURNAL: self.journal, CALL: None}
        return {**config, "configurable": {**config["configurable"], **ours}}

    def claim(self, has_context: bool, admit: Callable[[RunRow], None] = lambda run: None) -> None:
        """Takes the run, creating it if need be. If `admit` raises, nothing has changed."""
        log, journal = self.log, self.journal
        log.db.open(create=True)
        log.db.hold(journal.token)
        try:
            with log.db.write(synced=False):
                log.insert(journal.run)
                run = journal.run = log.row(journal.run.id, lock=True)
                if log.is_live(run):
                    raise RunBusy(f"Run {run.id!r} already has a runner. Try again when it stops.")
                self.forgiving = run.status == "failed"
                admit(run)
                if run.status == "cancelled":
                    raise _cancelled(run.id)
                self._remember(run, has_context)
                journal.claim()
        except BaseException:
            log.db.drop(journal.token)
            raise
        self.held = True

    def _remember(self, run: RunRow, has_context: bool) -> None:
        details, tools = run.details, self.setup.fingerprints
        if details.get("context") and not has_context and run.answer is None:
            raise UsageError(
                f"Run {run.id!r} began with runtime context, which is not stored. "
                "Pass context= again when you resume it."
            )
        known = details.get("tools", tools)
        if changed := sorted(name for name in known | tools if known.get(name) != tools.get(name)):
            logger.warning("These tools have changed since run %r last ran: %s", run.id, changed)
        details["tools"] = tools
        details["context"] = has_context
        if source := self.setup.source:
            details["source"] = source

    def enter_task(self, config: RunnableConfig) -> Flow[None]:
        """Claims the run from inside a graph, and takes the answers that the graph was sent."""
        if not self.volatile:
            yield from parents.until_saved(config)
        self.claim(internals.runtime(config).context is not None)
        answers, offered = internals.addressed_answers(config), internals.unaddressed_answer(config)
        if self.run.answer is not None or (not answers and offered is None):
            return
        pending = self.pending()
        resume: Any = {id: answers[id] for id in interrupts.batches(pending) if id in answers}
        if not resume:
            is_ours = pending or interrupts.is_decisions(offered)
            resume = (yield from parents.take_unaddressed(config)) if is_ours else None
        if resume is not None:
            try:
                interrupts.take_answers(self.log, self.run.id, pending, resume)
            except (StaleDecision, UsageError) as refusal:
                self.refusal = str(refusal)  # raising here would wedge the parent

    def pending(self) -> list[Pending]:
        return self.log.pending_in(self.run)

    def check_boundary(self) -> None:
        """Stops here if this run, or one around it, was asked to."""
        request = self.journal.request(self.lineage)
        if request == "cancel":
            raise _cancelled(self.run.id)
        if request == "pause":
            raise self._paused()

    def wait(self, config: RunnableConfig) -> NoReturn:
        """Interrupts the graph with all that is pending."""
        if internals.saver(config) is None:
            raise UsageError(
                f"Run {self.run.id!r} must wait for a person, but nothing could resume it. "
                "Compile the outermost graph with a checkpointer, such as duract.Checkpointer()."
            )
        pending = self.pending()
        if not pending:  # a nested run was paused, or the decisions have already come
            self.check_boundary()
            self.waiting = not any(run.status == "paused" for run in self.log.family(self.run))
            raise self._paused()
        self.waiting = True
        raise GraphInterrupt(interrupts.interrupts(pending, self.refusal))

    def _paused(self) -> GraphInterrupt:
        value = {"paused": True, "run_id": self.run.id}
        return GraphInterrupt([Interrupt(value, interrupt_id(self.run.id, "paused"))])

    def close(self, error: BaseException | None) -> Flow[None]:
        """Records how the session ended, and frees the run."""
        if not self.held:
            return
        self.held = False
        if isinstance(error, Exception) and not isinstance(error, GraphBubbleUp | RunCancelled):
            vars(error)["duract_run"] = self.run.id  # tells a tool's caller that it can be resumed
        try:
            status = self._status(error)
            self.journal.release(status, error=_one_line(error) if status == "failed" else None)
        except DuractError:
            self.log.db.drop(self.journal.token)  # it will show as crashed
            if error is None:
                raise
        else:
            if self.run.status == "waiting" and self.setup.approval.on_wait:
                yield from self._tell(self.setup.approval.on_wait)

    def _status(self, error: BaseException | None) -> Status:
        if isinstance(error, RunCancelled):
            return "cancelled"
        if isinstance(error, Exception) and not isinstance(error, GraphBubbleUp):
            return "failed"
        if self.run.answer is not None:
            return "done"
        with self.journal.write(synced=False):
            for call in self.log.unresolved(self.run.id):  # such as one that Ctrl-C broke off
                if call.catch_up(runner_alive=False):
                    self.log.save_call(self.run.id, call)
        waits = self.waiting or isinstance(error, GraphDrained) or self.pending()
        return "waiting" if waits else "paused"

    def _tell(self, on_wait: Callable[[Any], object]) -> Flow[None]:
        """Calls it at least once for each wait: again on resuming, if it failed or was cut off."""
        run = self.log.summary(self.run.id)
        waits = [pending.interrupt_id for pending in run.pending]
        if set(waits) <= set(self.run.details.get("told", ())):
            return
        try:
            yield from flow.call(lambda: on_wait(run))
        except Exception:
            logger.exception("on_wait failed for run %r, which still waits", run.id)
            return
        with self.log.db.write(synced=False):
            if row := self.log.find(run.id, lock=True):
                self.log.update(row, details={**row.details, "told": waits})


def _cancelled(run_id: str) -> RunCancelled:
    return RunCancelled(f"Run {run_id!r} was cancelled. Fork it, or send it a new message.")


def _one_line(error: BaseException | None) -> str:
    text = str(error) if isinstance(error, DuractError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())[:1000]
