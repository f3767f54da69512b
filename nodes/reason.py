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
    setup, progress = session.setup, Progress.of(state)
    session.check_boundary()
    arrival = turns.arrival(state, progress)
    _check_strikes(session, progress)
    stopped = _limit_reached(session, progress)

    stream, started = asking.Stream(config), time.time()
    exchange = yield from asking.ask(
        setup, arrival.history, progress, config, stream, closing=stopped is not None
    )
    reply, structured = _checked(setup, exchange.reply)
    calls = [] if stopped else _calls(setup, reply)
    usage = exchange.message.usage_metadata
    step = StepRow(
        task=arrival.task,
        thought=progress.thought or reply.thought,
        answer=setup.words.no_answer if stopped and reply.answer is None else reply.answer,
        stopped=stopped,
        model=setup.client.name,
        input_tokens=usage["input_tokens"] if usage else progress.size,
        output_tokens=usage["output_tokens"] if usage else window.size_of([exchange.message]),
        started=started,
        seconds=round(time.time() - started, 4),
        message_id=stream.message_id,
        checkpoint=config["configurable"].get("checkpoint_map", {}).get(session.namespace),
        inputs=[message.model_dump(mode="json", fallback=str) for message in arrival.inputs],
    )
    if calls or reply.answer is not None:
        step.provider = replies.provider_parts(exchange.message, calls)
    else:
        step.problem, step.reply = reply.problem or setup.words.closing, exchange.message.text
    gated = any(c.status == "planned" and setup.needs_approval(c.tool, c.args) for c in calls)
    session.journal.add_step(step, calls, exchange.prompt)

    message = replies.message_of(step, calls, **({"gated": True} if gated else {}))
    stream.finish(message)
    _count(progress, step)
    update = progress.update(state, [*arrival.added, message])
    result = {"output": step.answer, "stopped": stopped, "structured_response": structured}
    # None is written only to clear what the turn before left.
    update |= {k: v for k, v in result.items() if v is not None or state.get(k) is not None}
    return update | ({"input": None} if state.get("input") else {})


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


def _checked(setup: Setup, reply: Reply) -> tuple[Reply, Any]:
    """Turns an answer that does not fit `response_format` into a problem."""
    if reply.answer is None or not setup.answer_format:
        return reply, None
    value, faults = setup.answer_format.read(reply.answer)
    if faults == []:
        return reply, value
    why = setup.words.not_json if faults is None else setup.describe(faults)
    return replace(reply, answer=None, problem=setup.words.unfit_answer.format(faults=why)), None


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


def _count(progress: Progress, step: StepRow) -> None:
    progress.steps += step.stopped is None
    progress.tokens += step.input_tokens + step.output_tokens
    progress.seconds += step.seconds
    progress.size = max(progress.size, step.input_tokens)
    progress.ended, progress.thought = step.answer is not None, None
