"""Finds what came from outside since the last step, and whether a turn begins with it."""

from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage

from duract.errors import UsageError
from duract.messages import is_task, new_id
from duract.nodes.state import AgentState, Progress


@dataclass(frozen=True)
class Arrival:
    history: list[Any]
    inputs: list[BaseMessage]
    """The end of `history` that the nodes did not write."""
    added: list[BaseMessage]
    """The state's `input` as a message, which is not in `messages` yet."""
    task: str | None
    """Set if a turn begins."""


def arrival(state: AgentState, progress: Progress) -> Arrival:
    """Also brings `progress` into line with a history that someone else has edited."""
    history: list[Any] = state.get("messages") or []
    added = input_message(state.get("input"), history)
    history = history + added if added else history
    if not history:
        raise UsageError('There is no task. Pass {"messages": ...} or {"input": "..."}.')
    start = len(history)
    while start and history[start - 1].id != progress.last:
        start -= 1
    inputs = history[start:]
    begins = progress.ended or not progress.last or (start > 0 and any(map(is_task, inputs)))
    moved = start != progress.length
    if moved:
        progress.cut = progress.seen = 0
    if begins or moved:
        tasks = (index for index in range(len(history) - 1, -1, -1) if is_task(history[index]))
        progress.task = next(tasks, len(history) - 1)
    if begins:
        progress.start_turn()
    return Arrival(history, inputs, added, history[progress.task].text if begins else None)


def input_message(text: object, history: list[BaseMessage]) -> list[BaseMessage]:
    """Nothing if a parent graph has asked something newer, and kept its first `input` around."""
    if not text:
        return []
    if not isinstance(text, str):
        raise UsageError(f"input must be text, not {type(text).__name__}.")
    if history and is_task(history[-1]) and any(is_task(m) and m.text == text for m in history):
        return []
    return [HumanMessage(text, id=new_id())]
