"""What happens around one invocation: the run is claimed, and bad input is refused.

All refusals happen before LangGraph sees the input, because it stores input before any node runs.
"""

import sys
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.pregel import Pregel
from langgraph.types import Command, StateSnapshot
from pydantic import BaseModel

from duract import flow, internals
from duract.errors import RunBusy, RunWaiting, UsageError
from duract.flow import Flow
from duract.graphs import starts
from duract.messages import new_id
from duract.nodes import interrupts
from duract.nodes.session import Session
from duract.nodes.setup import Setup
from duract.nodes.turns import input_message
from duract.store.checkpointer import REPLAYED
from duract.store.rows import FINISHED, RunRow, short_id

UNATTENDED = "__duract_unattended"
"""Set in `configurable` by workers, which must leave a run alone if a person has paused it."""


class Visit:
    def __init__(
        self, graph: Pregel[Any], setup: Setup, input: Any, config: Any, options: dict[str, Any]
    ) -> None:
        merged = internals.ensure_config(graph.config, config)
        self.nested = internals.in_task(merged)
        given: Any = dict(config or {})
        if self.nested:
            merged = internals.for_subgraph(merged)
            options.setdefault("stream_mode", "values")
        elif merged["configurable"].get("thread_id") is None:
            if input is None or isinstance(input, Command):
                raise UsageError('To resume a run, pass {"configurable": {"thread_id": RUN_ID}}.')
            merged["configurable"]["thread_id"] = short_id()
        namespace = merged["configurable"]["checkpoint_ns"] if self.nested else ""
        self.graph, self.session = graph, Session(setup, merged, namespace)
        self.input: Any = input if isinstance(input, Command) else normalised(input)
        # The budget alone limits a run, and no step starts before the one before it is saved.
        given["configurable"] = merged["configurable"] | {REPLAYED: namespace}
        given["recursion_limit"] = sys.maxsize
        self.config: RunnableConfig = self.session.attach(given)
        self.saves = internals.saver(merged, graph.checkpointer) is not None
        self.options = options | {"durability": "sync"} if self.saves else options
        self._merged = merged
        self._broke_off = False

    def enter(self) -> Flow[None]:
        session = self.session
        if self.nested:
            yield from session.enter_task(self._merged)
            return
        is_message = isinstance(self.input, dict)
        if not is_message and not self._is_known() and not (yield from self.state()).created_at:
            raise session.log.not_found(session.run.id)
        runtime_context = (
            self.options.get("context", None) or internals.runtime(self._merged).context
        )
        session.claim(
            runtime_context is not None, self._admit_message if is_message else self._admit
        )
        if not is_message:
            yield from starts.prepare(self)
        elif self._broke_off and self.saves:
            closed = starts.closing_results(session, (yield from self.state()).values)
            self.input["messages"] = [*closed, *self.input["messages"]]

    def _is_known(self) -> bool:
        log = self.session.log
        return log.db.open(create=False) and log.find(self.session.run.id) is not None

    def _admit_message(self, run: RunRow) -> None:
        messages = self.input.get("messages", [])
        messages = messages + input_message(self.input.pop("input", None), messages)
        if not messages:
            raise UsageError('There is no task. Pass {"messages": ...} or {"input": "..."}.')
        messages = [m if m.id else m.model_copy(update={"id": new_id()}) for m in messages]
        self.input |= {"messages": messages, "run_id": run.id}
        log, self._broke_off = self.session.log, run.status in ("cancelled", "failed")
        last = log.call_rows(run.id, run.step_count)
        unfinished = "start" in run.details or any(call.status not in FINISHED for call in last)
        if run.status not in ("done", "cancelled") and (
            unfinished or (last and not self._broke_off)
        ):
            raise RunWaiting(
                f"Run {run.id!r} is in the middle of a turn, so it takes no new message. Decide "
                "what is pending and resume it, with invoke(None, ...) or `duract resume`, or "
                "cancel it first."
            )
        run.status = "paused" if run.status == "cancelled" else run.status
        for of_the_last_turn in "extra", "context", "start":
            run.details.pop(of_the_last_turn, None)
        run.details["message"] = self.session.setup.serializer.to_json(self.input)
        log.update(run, answer=None, stopped=None, task=messages[-1].text)

    def _admit(self, run: RunRow) -> None:
        if self.config["configurable"].get(UNATTENDED) and run.status == "paused":
            raise RunBusy(f"Run {run.id!r} was paused by a person.")
        command = self.input
        if command is None or command.resume is None:
            return
        pending = self.session.pending()
        if pending or run.status != "paused" or interrupts.is_decisions(command.resume):
            interrupts.take_answers(self.session.log, run.id, pending, command.resume)
        rest = {"update": command.update, "goto": command.goto}
        self.input = Command(**rest) if any(rest.values()) else None

    def state(self) -> Flow[StateSnapshot]:
        if not self.saves:
            raise UsageError("This agent has no checkpointer, so it has nothing to resume.")
        graph, config = self.graph, self.config
        return flow.wait(lambda: graph.get_state(config), lambda: graph.aget_state(config))

    def leave(self, error: BaseException | None) -> Flow[None]:
        session = self.session
        try:
            if error is None and session.run.answer is None and not session.waiting and self.saves:
                # Either a static interrupt stopped it, or its answer did not come from `reason`.
                state = yield from self.state()
                if not state.next and state.values:
                    answer = state.values.get("output") or state.values["messages"][-1].text
                    with session.journal.write():
                        session.journal.skip_calls()
                        session.log.update(session.run, answer=answer)
        finally:
            yield from session.close(error)


def normalised(input: Any) -> dict[str, Any] | None:
    """The input as a dict of our own, whose `messages` are a list of messages."""
    if input is None:
        return None
    if isinstance(input, str):
        return {"input": input}
    if not isinstance(input, Mapping | BaseModel) and not hasattr(input, "__dataclass_fields__"):
        raise UsageError('The input must be {"messages": ...} or {"input": "..."}.')
    values = dict(input if isinstance(input, Mapping) else vars(input))
    values.pop("duract", None)
    if not isinstance(values.get("input") or "", str):
        raise UsageError(f"input must be text, not {type(values['input']).__name__}.")
    if "messages" in values:
        given = values["messages"] or []
        try:
            messages: list[BaseMessage] = convert_to_messages(
                given if isinstance(given, list) else [given]
            )
        except (ValueError, NotImplementedError) as error:
            raise UsageError(f"These are not messages: {str(error).splitlines()[0]}") from None
        values["messages"] = messages
    return values
