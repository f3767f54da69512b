"""Records a person's decision on a call: once, and only while the call waits for it."""

import time
from dataclasses import dataclass
from typing import Any, Literal

from duract.errors import StaleDecision, UsageError
from duract.records import Pending
from duract.store.log import Log
from duract.store.rows import CallRow

Verb = Literal["approve", "reject", "respond", "settle", "retry"]
_FITS = {
    "approval": ("approve", "reject", "respond"),
    "in_doubt": ("settle", "retry"),
    "question": ("respond",),
}
_WAITS_FOR = {
    "approval": "waits for approval: approve it, reject it or respond in its place",
    "in_doubt": "is in doubt: settle it with its result, or with a retry",
    "question": "asks a question: respond to it",
}


@dataclass(frozen=True)
class Verdict:
    verb: Verb
    call_id: str
    """Or the `interrupt_id` of one of the call's waits."""
    by: str | None = None
    text: Any = None
    """A reason, a response or a result. An answer to a question may be any JSON value."""
    args: dict[str, Any] | None = None
    merge: bool = True
    """Whether `args` changes some of the arguments, or replaces them all."""
    interrupt_id: str | None = None
    """The one wait that the person saw, if known."""


def decide(log: Log, run_id: str, verdict: Verdict) -> None:
    """`run_id` is the call's run, or any run or thread that it is nested in."""
    with log.db.write():
        named = log.find(run_id)
        if named is None and not log.thread(run_id):
            raise log.not_found(run_id)
        thread = named.thread if named else run_id
        seen = _waiting(log, thread, run_id, verdict)
        owner = log.row(seen.run_id, lock=True)
        pending = _waiting(log, thread, run_id, verdict)  # again, now that rivals are locked out
        call = log.call(owner.id, pending.id)
        assert call is not None
        _apply(call, pending, verdict)
        log.save_call(owner.id, call)
        log.update(owner, updated=time.time())


def _waiting(log: Log, thread: str, run_id: str, verdict: Verdict) -> Pending:
    waiting = log.pending(thread).get(run_id, [])
    for pending in waiting:
        is_named = verdict.call_id in (pending.id, pending.interrupt_id)
        if is_named and verdict.interrupt_id in (None, pending.interrupt_id):
            if verdict.verb not in _FITS[pending.kind]:
                raise StaleDecision(
                    f"Call {pending.id} of run {run_id!r} {_WAITS_FOR[pending.kind]}."
                )
            return pending
    others = ", ".join(f"{pending.id} ({pending.tool})" for pending in waiting) or "nothing"
    raise StaleDecision(
        f"Call {verdict.call_id!r} of run {run_id!r} is not waiting for this decision"
        f"{_fate(log, run_id, verdict.call_id)}. Waiting now: {others}."
    )


def _fate(log: Log, run_id: str, call_id: str) -> str:
    call = log.call(run_id, call_id)
    if call is None:
        return ""
    call.catch_up(runner_alive=True)
    if not call.decisions:
        return f": it is {call.status}"
    last = call.decisions[-1]
    if last["kind"] == "expire":
        return ": the request expired"
    return f": it was already decided ({last['kind']}{' by ' + last['by'] if last['by'] else ''})"


def _apply(call: CallRow, pending: Pending, verdict: Verdict) -> None:
    from pydantic_core import to_json, to_jsonable_python

    by, text = verdict.by, verdict.text
    if text is not None and not isinstance(text, str):
        text = to_json(text, fallback=str).decode()
    if pending.kind == "question":
        call.answers[pending.interrupt_id] = to_jsonable_python(verdict.text, fallback=str)
        call.record("respond", by, text=text)
        return
    match verdict.verb:
        case "approve":
            changes = to_jsonable_python(verdict.args or {}, fallback=str)
            args = {**call.args, **changes} if verdict.merge else changes
            if args == call.args:
                call.record("approve", by)
            else:
                _check_edit(call, args)
                call.record("edit", by, before=call.args, after=args)
                call.asked, call.args = call.args, args
            call.status = "approved"
        case "retry":
            call.status, call.result = "approved", None
            call.record("retry", by)
        case "reject":
            call.status = "rejected"
            call.record("reject", by, text=text)
        case "respond" | "settle":
            call.status = "answered" if verdict.verb == "respond" else "done"
            call.result = text or ""
            call.record(verdict.verb, by, text=text)
    call.schema = call.expires = None


def _check_edit(call: CallRow, args: dict[str, Any]) -> None:
    from duract.schemas import faults

    if found := faults(call.schema or {}, args):
        reasons = "; ".join(fault.describe() for fault in found)
        raise UsageError(f"The edit does not fit {call.tool}: {reasons}. The call still waits.")
