"""`observe`: turns what happened into what the model reads."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command

from duract import flow
from duract.errors import UsageError
from duract.flow import Flow
from duract.messages import marks, new_id, note
from duract.nodes import invoking, window
from duract.nodes.calls import last_reply, open_calls
from duract.nodes.session import Session
from duract.nodes.setup import READ_MORE, Setup
from duract.nodes.state import AgentState, Progress
from duract.nodes.words import Words
from duract.options import Flag
from duract.store.rows import CallRow, digest, to_json

REMEMBERED_STEPS = 16


def observe(state: AgentState, config: RunnableConfig, session: Session) -> Flow[Any]:
    setup, progress = session.setup, Progress.of(state)
    reply = last_reply(state)
    if reply is not None and "problem" in marks(reply):
        progress.strikes += 1
        return progress.update(state, [note(marks(reply)["problem"])])
    calls = open_calls(state, session)
    if not calls:
        return None

    unusable = all(call.status == "invalid" for call in calls.values())
    progress.strikes = progress.strikes + 1 if unusable else 0
    repeated = not unusable and _is_repeat(setup, progress, calls.values())
    messages = []
    for id, call in calls.items():
        if call.observation is None:
            text = yield from _observation(call, setup)
            if text != call.result or call.status not in ("done", "answered"):
                call.observation = text
                session.journal.save(call, synced=False)
        messages.append(result_message(id, call, setup, progress))
        progress.seconds += call.seconds
    if repeated:
        messages[-1].content = messages[-1].text + setup.words.repeated
    update = progress.update(state, messages)
    changes = [setup.serializer.from_json(c.update) for c in calls.values() if c.update]
    return [Command(update=change) for change in (*changes, update)] if changes else update


def result_message(id: str, call: CallRow, setup: Setup, progress: Progress) -> ToolMessage:
    """Also carries what the call leaves behind into `progress`."""
    text = call.public().observation or describe(call, call.result, setup.words)
    if call.tool != READ_MORE and len(text) > setup.observation_chars:
        text = window.clipped(text, call.id, setup.observation_chars, setup.words)
        progress.clipped = True
    if call.notes is not None:
        progress.notes = call.notes
    status = "success" if call.status in ("done", "answered") else "error"
    return ToolMessage(text, id=new_id(), tool_call_id=id, name=call.tool, status=status)


def _observation(call: CallRow, setup: Setup) -> Flow[str]:
    text, check = call.result, setup.observations.check
    if check and call.status in ("done", "error") and call.tool != READ_MORE:
        seen = replace(call.public(), observation=text)
        verdict = yield from flow.call(lambda: check(seen))
        if isinstance(verdict, Flag):
            text = setup.words.flagged.format(text=text, warning=verdict.warning)
        elif isinstance(verdict, str):
            text = invoking.storable(verdict)
        elif verdict is not None:
            raise UsageError(f"A check returns None, text or a Flag, not {verdict!r}.")
    return describe(call, text, setup.words)


def describe(call: CallRow, text: str | None, words: Words) -> str:
    """The outcome in words, with all that a person did about the call."""
    if call.status == "rejected":
        decision = call.decisions[-1]
        if decision["kind"] == "expire":
            return words.expired
        return words.rejected + (words.reason.format(reason=r) if (r := decision["text"]) else "")
    if call.status == "answered":
        return words.answered.format(text=text)
    if call.status not in ("done", "error", "invalid"):
        return words.no_result if call.attempts else words.skipped
    text = words.error.format(error=text) if call.status == "error" else text or words.empty
    if call.asked is not None and call.status != "invalid":
        return words.edited.format(args=to_json(call.args), text=text)
    return text


def _is_repeat(setup: Setup, progress: Progress, calls: Collection[CallRow]) -> bool:
    """Whether a recent step had the same calls and results. Too many of them stop the run."""
    limit = setup.observations.max_repeats
    polling = (c.tool in setup.tools and setup.tools[c.tool].policy.polls for c in calls)
    if limit is None or any(polling):
        return False
    fingerprint = digest([(c.tool, c.args, c.status, c.result) for c in calls])[:8]
    progress.recent = [*progress.recent, fingerprint][-max(REMEMBERED_STEPS, limit) :]
    times = progress.recent.count(fingerprint)
    progress.stuck = times >= max(limit, 2)
    return times > 1
