"""`act`: runs the step's calls, each between two commits to the journal."""

import itertools
import time
from collections.abc import Iterable, Iterator
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphBubbleUp, GraphInterrupt, ParentCommand
from pydantic_core import to_jsonable_python

from duract import flow
from duract.errors import ModelError, RunBusy, StoreError, UsageError
from duract.flow import Flow
from duract.nodes import interrupts, invoking
from duract.nodes.approve import gate
from duract.nodes.calls import open_calls
from duract.nodes.session import Session
from duract.nodes.setup import READ_MORE, Setup
from duract.nodes.state import AgentState, Progress
from duract.store.rows import FINISHED, CallRow, digest
from duract.tools.doubt import leaves_doubt
from duract.tools.tool import Tool

MAX_PARALLEL = 16
FIRST_RETRY_SECONDS = 0.25
LONGEST_RETRY_SECONDS = 30


def act(state: AgentState, config: RunnableConfig, session: Session) -> Flow[None]:
    calls = list(open_calls(state, session).values())
    gate(calls, config, session)  # again here, since the state may have been edited in between
    notes = Progress.of(state).notes
    for batch in _batches(calls, session.setup):
        ready = [call for call in batch if _is_ready(call, session)]
        if ready:
            session.check_boundary()
            scope = invoking.Scope(state, config, session, notes)
            yield from flow.together([_perform(call, scope) for call in ready])
        if any(call.status not in FINISHED for call in batch):
            session.wait(config)
        notes = next((call.notes for call in batch if call.notes is not None), notes)


def _batches(calls: Iterable[CallRow], setup: Setup) -> Iterator[list[CallRow]]:
    """Read-only calls that stand together run in parallel, and every other call alone."""

    def is_parallel(call: CallRow) -> bool:
        tool = setup.tools.get(call.tool)
        return tool is not None and tool.policy.read_only and not tool.asks_for("context")

    for parallel, group in itertools.groupby(calls, is_parallel):
        while batch := list(itertools.islice(group, MAX_PARALLEL if parallel else 1)):
            yield batch


def _is_ready(call: CallRow, session: Session) -> bool:
    if call.status == "suspended":
        held_up = session.log.pending(session.run.thread).get((session.run.id, call.id))
        return not held_up and not call.pending(session.run.id)
    return call.status in ("planned", "approved", "running")  # only an idempotent one is running


def _perform(call: CallRow, scope: invoking.Scope) -> Flow[None]:
    session, setup = scope.session, scope.session.setup
    if objection := setup.objection(call.tool, call.args):  # an edit, or the tool has changed
        call.status, call.result = "invalid", objection
        session.journal.save(call)
    elif call.tool == READ_MORE:
        call.status, call.result = "done", invoking.read_more(call, session)
        session.journal.save(call, synced=False)
    else:
        tool = setup.tools[call.tool]
        _commit_intent(call, tool, session)
        started = time.monotonic()
        fatal = yield from _attempt(call, tool, scope)
        call.seconds = round(call.seconds + time.monotonic() - started, 4)
        session.journal.save(call, synced=not tool.policy.read_only)
        if fatal:
            raise fatal


def _commit_intent(call: CallRow, tool: Tool, session: Session) -> None:
    """From here until its outcome is committed, a crash leaves the call in doubt."""
    if session.volatile and not tool.policy.read_only:
        raise UsageError(
            f'The graph around run {session.run.id!r} has durability="exit", so a crash could '
            f'repeat {call.tool}. Use durability="async" or "sync".'
        )
    call.status, call.repeatable, call.since = "running", tool.policy.repeatable, time.time()
    call.attempts += 1
    if call.key is None and tool.asks_for("key"):
        # If the model asks again for what may already have happened, it is the same request.
        same = (
            earlier.key
            for earlier in session.log.unresolved(session.run.id)
            if earlier.unsure and (earlier.tool, earlier.args) == (call.tool, call.args)
        )
        call.key = next(same, None) or digest(session.run.id, session.run.created, call.id)
    session.journal.save(call, synced=not tool.policy.read_only)


def _attempt(call: CallRow, tool: Tool, scope: invoking.Scope) -> Flow[Exception | None]:
    """Runs the tool and sets the call's outcome. Returns an error that must stop the run."""
    for attempt in range(tool.policy.retries + 1):
        if attempt:
            yield from flow.sleep(
                min(FIRST_RETRY_SECONDS * 2 ** (attempt - 1), LONGEST_RETRY_SECONDS)
            )
        try:
            yield from invoking.invoke(call, tool, scope)
        except GraphInterrupt as interrupt:
            asked: Any = interrupt.args[0] if interrupt.args else ()
            questions = {q.id: q.value for q in asked if not interrupts.is_ours(q)}
            call.status, call.since = "suspended", time.time()
            call.questions = to_jsonable_python(questions, fallback=str)
        except Exception as error:
            if _stops_the_run(error):
                call.status = "suspended"
                return error
            unknown = leaves_doubt(error)
            call.status = "in_doubt" if unknown and not tool.policy.repeatable else "error"
            call.unsure |= unknown and tool.policy.repeatable and call.key is not None
            call.result = invoking.storable(f"{type(error).__name__}: {error}".removesuffix(": "))
            call.since = time.time()
            continue
        return None
    return None


def _stops_the_run(error: Exception) -> bool:
    """A nested agent that failed must be resumed: a new call would start it again from nothing."""
    if isinstance(error, GraphBubbleUp):
        return not isinstance(error, ParentCommand)
    return isinstance(error, ModelError | StoreError | RunBusy) or hasattr(error, "duract_run")
