"""Carries runs on in the background, after a decision, a resume or a fork."""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from duract.errors import DuractError, RunBusy, RunCancelled, UsageError
from duract.runs import Runs
from duract.sources import Source, graph_for, load_graph
from duract.store.log import Log
from duract.store.rows import RunRow, digest

_POLL_SECONDS = 0.25

logger = logging.getLogger("duract")


class Carrier:
    """`agents` are used for the runs whose own source is unknown, untrusted or gone."""

    def __init__(self, log: Log, agents: Sequence[str] = ()) -> None:
        self._log = log
        self._named = {spec: load_graph(spec) for spec in agents}
        self._graphs: dict[str, Any] = {}
        self._building = threading.Lock()
        self._lock = threading.Lock()
        self._stopping = False
        # These three are keyed by the id of the outermost run.
        self._threads: dict[str, threading.Thread] = {}
        self._wanted: dict[str, bool] = {}
        self._notes: dict[str, tuple[float, str]] = {}

    def carry_on(self, run: RunRow, *, asked: bool) -> None:
        """Returns at once. If the run has a runner, it is looked at again when that one stops.

        A paused or failed run goes on only if that was `asked` for, and not after a decision.
        """
        id = self._outermost(run).id
        with self._lock:
            self._notes.pop(id, None)
            self._wanted[id] = asked or self._wanted.get(id, False)
            if id not in self._threads:
                self._threads[id] = threading.Thread(target=self._work, args=[id], daemon=True)
                self._threads[id].start()

    def is_busy_with(self, run: RunRow) -> bool:
        return self._outermost(run).id in self._threads

    def note(self, run: RunRow) -> str | None:
        """Why the run could not be carried on, unless it has changed since."""
        top = self._outermost(run)
        updated, note = self._notes.get(top.id, (None, None))
        return note if updated == top.updated else None

    def withdraw(self, run: RunRow) -> None:
        """A resume that has not begun must not undo a later pause."""
        id = self._outermost(run).id
        with self._lock:
            if id in self._wanted:
                self._wanted[id] = False

    def stop(self) -> None:
        """Pauses the runs in progress, and waits for their current calls."""
        with self._lock:
            self._stopping, threads = True, list(self._threads.items())
        for id, thread in threads:
            thread.join(2 * _POLL_SECONDS)  # enough for one that only waits for another's runner
            if thread.is_alive():
                with suppress(DuractError):
                    Runs(self._log.db).pause(id)
                logger.warning("Pausing run %r after its current call. Ctrl-C stops at once.", id)
        for _, thread in threads:
            thread.join()

    def _outermost(self, run: RunRow) -> RunRow:
        while run.parent and (outer := self._log.find(run.parent)):
            run = outer
        return run

    def _work(self, id: str) -> None:
        while self._is_wanted(id):
            try:
                self._advance(id)
            except BaseException as error:  # a tool may call sys.exit
                self._wanted.pop(id, None)
                self._note(id, error)

    def _is_wanted(self, id: str) -> bool:
        with self._lock:
            if id in self._wanted and not self._stopping:
                return True
            del self._threads[id]
            return False

    def _advance(self, id: str) -> None:
        from duract.graphs.visit import UNATTENDED

        run = self._log.row(id)
        if self._log.is_live(run):
            time.sleep(_POLL_SECONDS)
            return
        graph = self._graph(run)
        with self._lock:
            asked = self._wanted.pop(id)
        status = self._log.row(id).status
        if self._stopping or status in ("done", "cancelled"):
            return
        if asked or status not in ("paused", "failed"):
            config = {"configurable": {"thread_id": run.thread, UNATTENDED: not asked}}
            try:
                graph.invoke(None, config)
            except (RunBusy, RunCancelled):
                pass  # a rival that took the run just now has seen our decision
            except Exception as error:
                if not hasattr(error, "duract_run"):  # else the run has failed, and says why
                    self._note(id, error)

    def _note(self, id: str, error: BaseException) -> None:
        cause = str(error) if isinstance(error, DuractError) else f"{type(error).__name__}: {error}"
        with suppress(DuractError):
            run = self._log.row(id)
            if run.status not in ("done", "cancelled"):
                self._notes[id] = run.updated, f"The run cannot be carried on from here. {cause}"

    def _graph(self, run: RunRow) -> Any:
        """Each is built once, since it may load a model or start MCP servers."""
        with self._building:
            try:
                return self._built(run, None)
            except UsageError:
                if (spec := self._named_for(run)) is None:
                    raise
                return self._built(run, spec)

    def _built(self, run: RunRow, spec: str | None) -> Any:
        details = run.details
        key = digest(spec, run.parent is None, details.get("source"), details.get("context"))
        if key not in self._graphs:
            self._graphs[key] = graph_for(self._log, run, Source(agent=spec))
        return self._graphs[key]

    def _named_for(self, run: RunRow) -> str | None:
        """The agent that the run came from, else the only one that fits it."""
        from duract.graphs.create import absolute

        source: Mapping[str, Any] = run.details.get("source", {})
        same = [spec for spec in self._named if absolute(spec) == source.get("agent")]
        if same and run.parent is None:
            return same[0]
        fitting = [spec for spec, graph in self._named.items() if _fits(graph, run)]
        if len(fitting) > 1:
            raise UsageError(f"It fits {' and '.join(fitting)}. Give each agent its own name=.")
        return fitting[0] if fitting else None


def _fits(graph: Any, run: RunRow) -> bool:
    """Many agents have the default name, so the name alone is not enough."""
    is_agent = getattr(graph, "is_duract_agent", False)
    if run.parent is not None:  # only the larger graph that it is part of has that thread under way
        config = {"configurable": {"thread_id": run.thread}}
        return bool(not is_agent and graph.checkpointer and graph.get_state(config).next)
    tools = set(run.details.get("tools", ()))
    return bool(is_agent and graph._setup.name == run.name and tools <= set(graph._setup.tools))
