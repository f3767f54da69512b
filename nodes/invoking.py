"""Gives a tool what it asks for, and turns what it returns into something that can be stored."""

import copy
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.prebuilt import ToolRuntime
from langgraph.types import Command
from pydantic_core import to_json, to_jsonable_python

from duract import internals
from duract.flow import Flow
from duract.nodes import window
from duract.nodes.session import CALL, Session
from duract.nodes.state import AgentState
from duract.store.rows import CallRow
from duract.tools.action import CallContext
from duract.tools.tool import Tool


@dataclass(frozen=True)
class Scope:
    state: AgentState
    config: RunnableConfig
    session: Session
    notes: dict[str, Any]


def invoke(call: CallRow, tool: Tool, scope: Scope) -> Flow[None]:
    """Runs the tool once. If it returns, the call is done."""
    latest = {id: call.answers[id] for id in call.questions if id in call.answers}
    config = internals.for_call(scope.config, call.id, call.answers, latest)
    config["configurable"][CALL] = call.id
    config["recursion_limit"] = internals.DEFAULT_RECURSION_LIMIT
    context = CallContext(scope.session.run.id, call.id, copy.deepcopy(scope.notes))
    supplies = {
        name: _supply(what, key, call, context, scope.state, config)
        for name, (what, key) in tool.supplied.items()
    }
    result = yield from tool.run(call.id, copy.deepcopy(call.args), supplies, config)

    if isinstance(result, Command):
        update = dict(result.update or {})
        said = [m for m in update.pop("messages", ()) if isinstance(m, ToolMessage)]
        result = said[0] if said else None
        call.update = scope.session.setup.serializer.to_json(update)
    failed = isinstance(result, ToolMessage) and result.status == "error"
    call.status, call.result = "error" if failed else "done", storable(_text(result))
    call.sources, call.questions, call.unsure = context.sources, {}, False
    if context.notes != scope.notes:
        call.notes = to_jsonable_python(context.notes, fallback=str)


def _supply(
    what: str, key: str | None, call: CallRow, context: CallContext, state: Any, config: Any
) -> Any:
    runtime = internals.runtime(config)
    if what == "tool_runtime":
        return ToolRuntime(
            state=state,
            context=runtime.context,
            config=config,
            stream_writer=runtime.stream_writer,
            tool_call_id=call.id,
            store=runtime.store,
            execution_info=runtime.execution_info,
            server_info=runtime.server_info,
        )
    return {
        "key": call.key,
        "context": context,
        "config": config,
        "runtime": runtime,
        "state": state if key is None else state.get(key),
        "store": runtime.store,
        "call_id": call.id,
    }[what]


def _text(result: Any) -> str:
    """Never raises: the effect has happened, so the call must not look as if it failed."""
    if isinstance(result, ToolMessage):
        return result.text or _text(result.content or None)
    if result is None or isinstance(result, str):
        return result or ""
    try:
        return to_json(result, fallback=str).decode()
    except ValueError:
        return repr(result)


def storable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


def read_more(call: CallRow, session: Session) -> str:
    """duract's own tool, which reads on in an observation of this run."""
    setup = session.setup
    call_id, _, start = str(call.args.get("position", "")).strip("\"' ").partition(":")
    earlier = session.log.call(session.run.id, call_id)
    text = earlier and earlier.public().observation
    if not text or not (start.isdecimal() and len(start) < 12 and int(start) < len(text)):
        return setup.words.bad_position
    return window.clipped(text, call_id, setup.observation_chars, setup.words, int(start))
