"""What the page is sent.

JavaScript rounds large integers, and cannot tell 1 from 1.0, so each argument travels as JSON text.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from duract.records import Call, Decision, Pending, Run, Status, Step
from duract.store.log import Log
from duract.store.rows import FINISHED, RunRow

RUNS_PER_PAGE = 50
STEPS_PER_PAGE = 50
_EXCERPT_CHARS = 300

Json = dict[str, Any]


def inbox(log: Log, limit: int) -> Json:
    """The `limit` oldest waits in full, and the ids of all."""
    with log.db.read():
        waits = {p.interrupt_id: p for listed in log.pending().values() for p in listed}
        oldest = sorted(waits.values(), key=lambda pending: pending.since)[:limit]
        return {"waits": list(waits), "pending": [_pending(log, item) for item in oldest]}


def runs(log: Log, statuses: Sequence[Status], search: str, offset: int) -> Json:
    rows = log.select(statuses, search, offset + RUNS_PER_PAGE + 1)[offset:]
    return {
        "runs": [_brief(log, row) for row in rows[:RUNS_PER_PAGE]],
        "more": len(rows) > RUNS_PER_PAGE,
    }


def run(log: Log, id: str, first: int | None, count: int) -> Json:
    """The run with `count` steps from `first`, or with its last ones."""
    found = log.summary(id)
    first = first or max(1, found.step_count - count + 1)
    with log.db.read():
        row = log.row(id)
        steps = log.steps(id, first, min(first + count - 1, found.step_count))
        nested = defaultdict(list)
        for member in log.family(row):
            if member.parent == id:
                nested[member.parent_call].append(_brief(log, member))
        return {
            **found.to_dict(steps=False),
            "pending": [_pending(log, item) for item in found.pending],
            "steps": [_step(step, nested) for step in steps],
            "node": _node(found, log.steps(id, found.step_count, found.step_count)),
            "request": row.request,
            "parent_is_run": row.parent is not None and log.find(row.parent) is not None,
            "forks": [_brief(log, fork) for fork in log.forks(id)],
        }


def _brief(log: Log, row: RunRow) -> Json:
    status = log.status(row)
    same = ("id", "name", "parent", "forked_from", "forked_at", "step_count", "updated")
    return {
        **{name: getattr(row, name) for name in same},
        "status": log.summary(row.id).status if status == "crashed" else status,
        "task": row.task[:_EXCERPT_CHARS],
        "tokens": row.input_tokens + row.output_tokens,
    }


def _pending(log: Log, pending: Pending) -> Json:
    row, detail = log.row(pending.run_id), pending.detail
    return {
        **vars(pending),
        "args": _args(pending.args),
        "detail": detail if detail is None or isinstance(detail, str) else _text(detail),
        "task": row.task,
        "name": row.name,
        "thought": log.step_rows(row.id, pending.step, pending.step)[0].thought,
    }


def _step(step: Step, nested: dict[str | None, list[Json]]) -> Json:
    return {**vars(step), "calls": [_call(call, nested.get(call.id, [])) for call in step.calls]}


def _call(call: Call, nested: list[Json]) -> Json:
    observation = call.result if call.observation is None else call.observation
    return {
        **{name: getattr(call, name) for name in ("id", "tool", "status", "seconds", "sources")},
        "args": _args(call.args),
        "observation": observation,
        "result": None if call.result == observation else call.result,
        "decisions": [_decision(decision) for decision in call.decisions],
        "nested": nested,
    }


def _decision(decision: Decision) -> Json:
    before, after = _args(decision.before or {}), _args(decision.after or {})
    return {**vars(decision), "before": before, "after": after}


def _args(args: Json) -> list[tuple[str, str]]:
    return [(name, _text(value)) for name, value in args.items()]


def _text(value: Any) -> str:
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) <= 60 else json.dumps(value, ensure_ascii=False, indent=2)


def _node(run: Run, last: list[Step]) -> str | None:
    """The node that the run is in, or will go on from."""
    if run.status in ("done", "cancelled"):
        return "end" if run.status == "done" else None
    calls = last[0].calls if last else []
    if any(call.status == "waiting" for call in calls):
        return "approve"
    if any(call.status not in FINISHED for call in calls):
        return "act"
    return "observe" if any(call.observation is None for call in calls) else "reason"
