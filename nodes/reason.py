"""`reason`: asks the model what to do next, and records its reply as a step."""

import time
from dataclasses import replace
from typing import Any

from langchain_core.runnables import RunnableConfig

from duract.dialects.base import Reply
from duract.errors import ModelError
from duract.flow import Flow
from duract.nodes import asking, replies, turns, window
from duract.nodes.session import Session
from duract.nodes.setup import Setup
from duract.nodes.state import AgentState, Progress
from duract.store.rows import CallRow, StepRow, short_id

MAX_STRIKES = 3
"""How many unusable replies in a row are sent back to the model. The next fails the run."""


def reason(state: AgentState, config: RunnableConfig, session: Session) -> Flow[dict[str, Any]]:
    setup, progress, stream = session.setup, Progress.of(state), asking.Stream(config)
    session.check_boundary()
    arrival = turns.arrival(state, progress)
    checkpoint = config["configurable"].get("checkpoint_map", {}).get(session.namespace)

    if recorded := session.journal.unsaved_step(checkpoint):
        step, calls = recorded
    else:
        _check_strikes(session, progress)
        step = StepRow(
            task=arrival.task,
            inputs=[message.model_dump(mode="json", fallback=str) for message in arrival.inputs],
            stopped=_limit_reached(session, progress),
            started=time.time(),
            message_id=stream.message_id,
            checkpoint=checkpoint,
        )
        exchange = yield from asking.ask(
            setup, arrival.history, progress, config, stream, closing=step.stopped is not None
        )
        calls = _read(setup, exchange, step, progress)
        session.journal.add_step(step, calls, exchange.prompt)

    gated = any(c.status == "planned" and setup.needs_approval(c.tool, c.args) for c in calls)
    message = replies.message_of(step, calls, **({"gated": True} if gated else {}))
    stream.finish(message)
    progress.count(step)
    return progress.update(state, [*arrival.added, message]) | _outputs(setup, step, state)


def _check_strikes(session: Session, progress: Progress) -> None:
    if session.forgiving:
        session.forgiving, progress.strikes = False, 0
    if progress.strikes > MAX_STRIKES:
        raise ModelError(
            f"The model gave {progress.strikes} unusable replies in a row in run "
            f"{session.run.id!r}. `duract show` has them; resume the run to try again."
        )


def _limit_reached(session: Session, progress: Progress) -> str | None:
    extra = session.run.details.get("extra", {})
    for name, limit in vars(session.setup.budget).items():
        if limit is not None and getattr(progress, name) >= limit + extra.get(name, 0):
            return name
    return "repeats" if progress.stuck else None


def _read(
    setup: Setup, exchange: asking.Exchange, step: StepRow, progress: Progress
) -> list[CallRow]:
    """Fills the step in from the reply, and returns its calls."""
    reply, message = _held_to_format(setup, exchange.reply), exchange.message
    usage = message.usage_metadata
    step.model, step.seconds = setup.client.name, round(time.time() - step.started, 4)
    step.input_tokens = usage["input_tokens"] if usage else progress.size
    step.output_tokens = usage["output_tokens"] if usage else window.size_of([message])
    step.thought, step.answer = progress.thought or reply.thought, reply.answer
    calls = [] if step.stopped else _calls(setup, reply)
    if calls or reply.answer is not None:
        step.provider = replies.provider_parts(message, calls)
    else:
        step.problem, step.reply = reply.problem or setup.words.closing, message.text
        step.answer = setup.words.no_answer if step.stopped else None
    return calls


def _held_to_format(setup: Setup, reply: Reply) -> Reply:
    """Turns an answer that does not fit `response_format` into a problem."""
    if reply.answer is None or not setup.answer_format:
        return reply
    _, faults = setup.answer_format.read(reply.answer)
    if faults == []:
        return reply
    why = setup.words.not_json if faults is None else setup.describe(faults)
    return replace(reply, answer=None, problem=setup.words.unfit_answer.format(faults=why))


def _calls(setup: Setup, reply: Reply) -> list[CallRow]:
    """Each call gets its id here, before anything can be done about it."""
    calls = []
    for position, request in enumerate(reply.calls):
        hidden = setup.tools[request.tool].supplied if request.tool in setup.tools else {}
        args = {name: value for name, value in request.args.items() if name not in hidden}
        objection = setup.objection(request.tool, args)
        call = CallRow(short_id(), request.tool, args, position=position, result=objection)
        call.status = "invalid" if objection else "planned"
        calls.append(call)
    return calls


def _outputs(setup: Setup, step: StepRow, state: AgentState) -> dict[str, Any]:
    """None is written only to clear what is there."""
    values = {"input": None, "output": step.answer, "stopped": step.stopped}
    if setup.answer_format:
        values["structured_response"] = step.answer and setup.answer_format.read(step.answer)[0]
    return {k: v for k, v in values.items() if v is not None or state.get(k) is not None}
