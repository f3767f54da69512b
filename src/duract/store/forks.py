"""Makes a new run from the first steps of another. It needs the log alone, not the agent."""

from dataclasses import dataclass
from typing import Any

from duract.errors import UsageError
from duract.store.log import Log
from duract.store.rows import FINISHED, NOT_BEGUN, CallRow, RunRow, short_id


@dataclass(frozen=True)
class Edit:
    thought: str | None = None
    args: dict[str, Any] | None = None
    observation: str | None = None
    call_id: str | None = None
    model: str | None = None

    @property
    def changes_a_call(self) -> bool:
        return self.args is not None or self.observation is not None


def fork(log: Log, run_id: str, step: int, edit: Edit, new_id: str) -> None:
    """Copies the steps before `step`, and `step` itself if one of its calls is what changes."""
    if sum(change is not None for change in (edit.thought, edit.args, edit.observation)) > 1:
        raise UsageError("A fork changes one of a thought, arguments or an observation.")
    with log.db.write():
        origin = log.row(run_id, lock=True)
        count = origin.step_count
        last = count + (not edit.changes_a_call and origin.answer is None and count > 0)
        if not 1 <= step <= last:
            raise UsageError(f"Run {run_id!r} has {count} steps, so it has no step {step} to fork.")
        kept = step if edit.changes_a_call else step - 1
        steps = log.step_rows(run_id, 1, step)
        calls = [_carried(call) for call in log.call_rows(run_id, 1, kept)]
        if edit.changes_a_call:
            _change([call for call in calls if call[1].step == step], edit, f"Step {step}")
        elif edit.thought is not None and any(c.status not in FINISHED for _, c in calls):
            raise UsageError(f"Step {kept} has unfinished calls, so no thought can follow it yet.")
        start = {
            "thought": edit.thought,
            "inputs": steps[-1].inputs if len(steps) > kept else [],
            "thread": origin.thread if origin.parent is None else None,
            "checkpoint": steps[-1].checkpoint,
        }
        details = {key: origin.details[key] for key in _INHERITED if key in origin.details}
        if edit.model is not None:
            if "source" not in details:
                raise UsageError(
                    f"Run {run_id!r} does not know where its agent came from. Fork it without "
                    "model=, and carry the fork on with an agent that has the other model."
                )
            details["source"] = {**details["source"], "model": edit.model}
        run = RunRow(
            new_id,
            thread=new_id,
            name=origin.name,
            task=next((s.task for s in reversed(steps) if s.task is not None), origin.task),
            forked_from=run_id,
            forked_at=step,
            step_count=kept,
            details={**details, "start": start},
        )
        if not log.insert(run):
            raise UsageError(f"There is already a run {new_id!r}. Choose another id.")
        for row in steps[:kept]:
            log.add_step(new_id, row, ())
        for _, call in calls:
            log.add_call(new_id, call)
        log.db.execute(
            "INSERT INTO duract_prompts SELECT ?, number, kept_parts, kept_chars, rest"
            " FROM duract_prompts WHERE run_id = ? AND number <= ?",
            [new_id, run_id, kept],
        )


_INHERITED = ("source", "tools", "context")


def _carried(call: CallRow) -> tuple[str, CallRow]:
    """The call's id in the origin, and its copy. No approval carries over to a call yet to run."""
    original_id = call.id
    if call.status in NOT_BEGUN and not call.attempts:
        _renew(call, call.args)
    elif call.status not in FINISHED:
        call.status, call.result = "in_doubt", "The call was unfinished when the run was forked."
    return original_id, call


def _change(calls: list[tuple[str, CallRow]], edit: Edit, where: str) -> None:
    chosen = [call for original_id, call in calls if edit.call_id in (None, original_id)]
    if len(chosen) != 1:
        listed = ", ".join(f"{original_id} ({call.tool})" for original_id, call in calls)
        raise UsageError(f"Name one of its calls: {listed}." if calls else f"{where} has no call.")
    call = chosen[0]
    if edit.args is not None:
        _renew(call, {**call.args, **edit.args})
    else:
        call.status, call.result, call.observation = "done", edit.observation, edit.observation
        call.schema, call.sources, call.unsure = None, [], False


def _renew(call: CallRow, args: dict[str, Any]) -> None:
    vars(call).update(vars(CallRow(short_id(), call.tool, args, call.step, call.position)))
