"""The graph's state."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from langchain_core.messages import AnyMessage, BaseMessage
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict

from duract.store.chains import Transcript
from duract.store.rows import StepRow


class Fresh(list[BaseMessage]):
    """Messages whose ids were just made, so that they cannot replace any."""

    merged: tuple[object, list[Any]] = (None, [])
    """LangGraph merges a write twice, first for the router; the copy need only be made once."""


def merge_messages(old: list[Any], new: Any) -> list[Any]:
    """`add_messages`, but appending what is `Fresh` without reading the history."""
    if isinstance(new, Fresh):
        if new.merged[0] is not old:
            new.merged = (
                old,
                (old if isinstance(old, Transcript) else Transcript(old)).extended(new),
            )
        return new.merged[1]
    return list(add_messages(list(old), new))


def latest(old: Any, new: Any) -> Any:
    """Lets agents in parallel branches write one key."""
    return new


class AgentState(TypedDict, total=False):
    """The keys that the nodes use. Extend it to add your own."""

    messages: Annotated[list[AnyMessage], merge_messages]
    input: str | None
    """A task, as an alternative to a message. `reason` moves it into `messages`."""
    output: Annotated[str | None, latest]
    stopped: Annotated[str | None, latest]
    """Set if a limit forced the answer: "steps", "tokens", "seconds" or "repeats"."""
    structured_response: Annotated[Any, latest]
    run_id: str
    duract: dict[str, Any]
    """The nodes' own bookkeeping."""


@dataclass
class Progress:
    """What the nodes carry from step to step, under the state's `duract` key."""

    # This turn
    steps: int = 0
    tokens: int = 0
    seconds: float = 0
    strikes: int = 0
    """Unusable replies in a row."""
    recent: list[str] = field(default_factory=list)
    """Fingerprints of the latest steps' calls and results."""
    stuck: bool = False
    ended: bool = False
    thought: str | None = None
    """A person's thought for the next step."""

    # The whole run
    last: str | None = None
    length: int = 0
    """The id of the last message that the nodes added, and how many there then were."""
    notes: dict[str, Any] = field(default_factory=dict)
    clipped: bool = False
    """Whether any observation was shown in part."""
    cut: int = 0
    """The index of the first message that the model still sees whole."""
    task: int = 0
    """The index of this turn's task."""
    seen: int = 0
    size: int = 0
    """How many messages the last prompt covered, and its size in tokens."""
    window: int | None = None
    """Learnt from an overflow."""

    @classmethod
    def of(cls, state: AgentState) -> "Progress":
        return cls(**state.get("duract") or {})

    def start_turn(self) -> None:
        self.steps = self.tokens = self.strikes = 0
        self.seconds, self.recent, self.stuck, self.ended = 0, [], False, False

    def count(self, step: StepRow) -> None:
        self.steps += step.stopped is None
        self.tokens += step.input_tokens + step.output_tokens
        self.seconds += step.seconds
        self.size = max(self.size, step.input_tokens)
        self.ended, self.thought = step.answer is not None, None

    def update(self, state: AgentState, messages: Sequence[BaseMessage]) -> dict[str, Any]:
        """The state update that appends `messages` and keeps this progress."""
        self.last, self.length = messages[-1].id, len(state.get("messages", ())) + len(messages)
        return {"messages": Fresh(messages), "duract": self.stored()}

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}
