"""Builds the state for a run that the log alone describes: a fork, or one submitted or extended."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from langchain_core.messages import BaseMessage, messages_from_dict

from duract import flow
from duract.flow import Flow
from duract.graphs.schemas import own_keys
from duract.messages import note
from duract.nodes.calls import last_reply
from duract.nodes.observe import result_message
from duract.nodes.replies import message_of
from duract.nodes.session import Session
from duract.nodes.state import Progress
from duract.store.rows import FINISHED

if TYPE_CHECKING:
    from duract.graphs.visit import Visit


def prepare(visit: "Visit") -> Flow[None]:
    """Safe to repeat: what is already in a checkpoint is left alone."""
    session, run = visit.session, visit.session.run
    start, message = run.details.get("start"), run.details.get("message")
    if not (start or message or run.stopped) or visit.config["configurable"].get("checkpoint_id"):
        return
    state = yield from visit.state()
    if message:  # the runner may have died between taking the message and saving it
        input = session.setup.serializer.from_json(message)
        if all(m.id != input["messages"][-1].id for m in state.values.get("messages", ())):
            visit.input = input
    elif start and "input" in start:
        if not state.created_at:
            visit.input = {"input": start["input"], "run_id": run.id}
    elif start:
        if not state.created_at:
            values, node = _forked(session, start)
            yield from _write(visit, (yield from _origin_values(visit, start)) | values, node)
    elif not state.next and run.answer is None:  # its budget was extended
        finished: Any = state.values
        progress = Progress.of(finished)
        progress.ended, progress.stuck, progress.recent = False, False, []
        go_on = progress.update(finished, [note(session.setup.words.go_on)])
        yield from _write(visit, go_on, "observe")


def _write(visit: "Visit", values: dict[str, Any], node: str) -> Flow[Any]:
    graph, given = visit.graph, (visit.config, values, node)
    return flow.wait(lambda: graph.update_state(*given), lambda: graph.aupdate_state(*given))


def _forked(session: Session, start: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """The fork's state, and the node that it is as if from."""
    log, run_id, setup = session.log, session.run.id, session.setup
    progress, messages, node = Progress(thought=start["thought"]), list[BaseMessage](), "observe"
    by_step: dict[int, list[Any]] = {}
    for call in log.call_rows(run_id):
        if call.status != "skipped" or call.observation:
            by_step.setdefault(call.step, []).append(call)
    for step in log.step_rows(run_id):
        calls = by_step.get(step.number, [])
        messages += _loaded(step.inputs)
        if calls or step.answer is not None or step.problem:
            messages.append(message_of(step, calls))
        if step.number == session.run.step_count and any(c.status not in FINISHED for c in calls):
            node = "reason"
        elif step.problem and not step.stopped:
            messages.append(note(step.problem))
        else:
            messages += [result_message(call.id, call, setup, progress) for call in calls]
    progress.last = messages[-1].id if messages else None
    messages += _loaded(start["inputs"])
    return {"messages": messages, "duract": progress.stored(), "run_id": run_id}, node


def _origin_values(visit: "Visit", start: Mapping[str, Any]) -> Flow[dict[str, Any]]:
    """The user's own keys as they were at the fork's step, unless that checkpoint is pruned."""
    graph = visit.graph
    if not (start["thread"] and start["checkpoint"] and own_keys(graph.channels)):
        return {}
    at: Any = {"configurable": {"thread_id": start["thread"], "checkpoint_id": start["checkpoint"]}}
    state = yield from flow.wait(lambda: graph.get_state(at), lambda: graph.aget_state(at))
    return own_keys(state.values)


def _loaded(stored: list[dict[str, Any]]) -> list[BaseMessage]:
    return messages_from_dict([{"type": data["type"], "data": data} for data in stored])


def closing_results(session: Session, values: Any) -> list[BaseMessage]:
    """Results for the calls that a broken-off turn left open, for the model to read."""
    reply = last_reply(values)
    if reply is None or values["messages"][-1] is not reply:
        return []
    rows = (session.log.call(session.run.id, str(call["id"])) for call in reply.tool_calls)
    return [result_message(row.id, row, session.setup, Progress()) for row in rows if row]
