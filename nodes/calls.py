"""Matches the calls in the state with their rows in the journal."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, ToolCall

from duract.messages import marks, thought_of
from duract.nodes.session import Session
from duract.nodes.state import AgentState
from duract.store.rows import CallRow, StepRow, digest


def last_reply(state: AgentState) -> AIMessage | None:
    """The reply that the step is about, if nothing but its results has followed it."""
    for message in reversed(state.get("messages", ())):
        if message.type != "tool":
            return message if isinstance(message, AIMessage) else None
    return None


def open_calls(state: AgentState, session: Session) -> dict[str, CallRow]:
    """The calls that have no result in `messages` yet, by their id there.

    A row stands for one tool with one set of arguments. If `update_state` changed either, the
    call gets another row with another id, so that no decision on the old one can apply to it.
    """
    reply = last_reply(state)
    if reply is None:
        return {}
    count = len(reply.tool_calls)
    answered = {getattr(m, "tool_call_id", None) for m in state["messages"][-count:]}
    wanted = [call for call in reply.tool_calls if call["id"] not in answered]
    rows = [_row(session, call) for call in wanted]
    if not all(rows):
        with session.journal.write():
            rows = _reconciled(session, reply, wanted, rows)
    return {str(call["id"]): row for call, row in zip(wanted, rows, strict=True) if row}


def _row(session: Session, call: ToolCall) -> CallRow | None:
    row = session.log.call(session.run.id, str(call["id"]))
    if row and row.tool == call["name"] and call["args"] in (row.args, row.asked):
        return row
    return session.log.call(session.run.id, _changed_id(call))


def _changed_id(call: ToolCall) -> str:
    return f"{call['id']}-{digest(call['name'], call['args'])[:6]}"


def _reconciled(
    session: Session, reply: AIMessage, wanted: Sequence[ToolCall], rows: Sequence[CallRow | None]
) -> list[CallRow | None]:
    """Adds rows for calls that `reason` did not record, and withdraws those that they replace."""
    log, run_id, setup = session.log, session.run.id, session.setup
    number: Any = marks(reply).get("step", 0)
    is_logged = any(step.message_id == reply.id for step in log.step_rows(run_id, number, number))
    journal_lost = bool(number) and not log.step_rows(run_id, number, number)
    was_gated = any(call.status != "planned" for call in log.unresolved(run_id))
    session.journal.skip_calls(keep=[row.id for row in rows if row])
    if not is_logged:
        step = StepRow(thought=thought_of(reply), message_id=str(reply.id))
        session.journal.add_step(step, (), None)
        number = step.number
    found = list(rows)
    for position, call in enumerate(wanted):
        if found[position] is None:
            id = _changed_id(call) if log.call(run_id, str(call["id"])) else str(call["id"])
            row = CallRow(id, call["name"], call["args"], number, position, gated=was_gated)
            if objection := setup.objection(row.tool, row.args):
                row.status, row.result = "invalid", objection
            elif journal_lost and not setup.is_repeatable(row.tool):
                row.status = "in_doubt"
                row.result = f"{log.db.location} has no record of the step that made the call."
            log.add_call(run_id, row)
            found[position] = row
    return found
