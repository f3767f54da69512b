"""The stored forms of a run, a step and a call. A field may be added, with a default."""

import hashlib
import json
import secrets
import string
import time
from dataclasses import dataclass, field, fields
from typing import Any

from duract.records import Call, CallStatus, Decision, DecisionKind, Pending, Status, Step

FINISHED = frozenset({"done", "error", "invalid", "rejected", "answered", "skipped"})
NOT_BEGUN = frozenset({"planned", "waiting", "approved"})
INTERRUPT_PREFIX = "d07ac7d0"
"""Starts the id of every interrupt that duract raises, which must be 32 hex digits."""


@dataclass(slots=True)
class RunRow:
    id: str
    thread: str
    parent: str | None = None
    parent_call: str | None = None
    name: str = "agent"
    status: Status = "paused"
    """Never "crashed": that is "running" with a dead runner."""
    task: str = ""
    answer: str | None = None
    stopped: str | None = None
    error: str | None = None
    forked_from: str | None = None
    forked_at: int | None = None
    step_count: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    created: float = field(default_factory=time.time)
    updated: float = field(default_factory=time.time)
    runner: int | None = None
    request: str | None = None
    """"pause" or "cancel", for the runner to honour at its next boundary."""
    crashes: int = 0
    """Since the last step."""
    details: dict[str, Any] = field(default_factory=dict)
    """
    source: where the agent came from
    tools: a fingerprint of each tool
    context: whether it had runtime context
    start: how a fork or a submitted run begins, until its first step
    message: the turn's input, until its first step
    extra: budget added to this turn
    told: the waits that `on_wait` has been called for
    """


RUN_COLUMNS = [column.name for column in fields(RunRow)]


@dataclass
class StepRow:
    number: int = 0
    task: str | None = None
    thought: str = ""
    answer: str | None = None
    stopped: str | None = None
    problem: str | None = None
    reply: str | None = None
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    started: float = 0
    seconds: float = 0
    message_id: str = ""
    checkpoint: str | None = None
    """The checkpoint that the step started from."""
    inputs: list[dict[str, Any]] = field(default_factory=list)
    """The messages that came from outside since the step before."""
    provider: dict[str, Any] = field(default_factory=dict)
    """Parts of the reply that its provider may want back."""

    def public(self, calls: list[Call]) -> Step:
        return Step(
            self.number,
            self.task,
            self.thought,
            calls,
            self.answer,
            self.problem,
            self.reply,
            self.model,
            self.input_tokens,
            self.output_tokens,
            self.started,
            self.seconds,
        )


@dataclass
class CallRow:
    id: str = ""
    tool: str = ""
    args: dict[str, Any] = field(default_factory=dict)
    step: int = 0
    position: int = 0
    status: CallStatus = "planned"
    gated: bool = False
    """It replaces a call that needed approval, so it needs approval whatever its tool says."""
    asked: dict[str, Any] | None = None
    """The model's arguments, where a person changed them."""
    schema: dict[str, Any] | None = None
    """Kept while the call waits, so that an edit can be checked without the agent's code."""
    since: float = 0
    expires: float | None = None
    decisions: list[dict[str, Any]] = field(default_factory=list)
    repeatable: bool = False
    key: str | None = None
    attempts: int = 0
    unsure: bool = False
    """An idempotent call failed with its outcome unknown, so a repeat must reuse its key."""
    questions: dict[str, Any] = field(default_factory=dict)
    answers: dict[str, Any] = field(default_factory=dict)
    """Both by interrupt id: what the tool last asked, and all that it has been told."""
    result: str | None = None
    observation: str | None = None
    """Only where it differs from `result`."""
    seconds: float = 0
    sources: list[dict[str, str]] = field(default_factory=list)
    notes: dict[str, Any] | None = None
    update: list[str] | None = None
    """The state update that the tool returned, serialised."""

    def catch_up(self, *, runner_alive: bool) -> bool:
        """Applies what happened while nobody was writing: a crash or an expiry."""
        if self.status == "running" and not runner_alive and not self.repeatable:
            self.status, self.result = "in_doubt", "The runner stopped before the call returned."
        elif self.status == "waiting" and self.expires is not None and self.expires <= time.time():
            self.status, self.schema = "rejected", None
            self.record("expire", None, at=self.expires)
        else:
            return False
        return True

    def record(self, kind: DecisionKind, by: str | None, **details: Any) -> None:
        self.decisions.append({"kind": kind, "by": by, "at": time.time(), **details})

    def pending(self, run_id: str) -> list[Pending]:
        def one(kind: Any, detail: Any, interrupt_id: str) -> Pending:
            where = (run_id, self.step, detail, self.since, self.expires)
            return Pending(self.id, kind, self.tool, self.args, *where, interrupt_id)

        if self.status == "suspended":
            unanswered = (id for id in self.questions if id not in self.answers)
            return [one("question", self.questions[id], id) for id in unanswered]
        if self.status not in ("waiting", "in_doubt"):
            return []
        kind = "approval" if self.status == "waiting" else "in_doubt"
        return [one(kind, self.result, interrupt_id(run_id, self.id, kind, self.attempts))]

    def public(self) -> Call:
        decisions = [Decision(call_id=self.id, **decision) for decision in self.decisions]
        observation = self.observation
        if observation is None and self.status in ("done", "answered"):
            observation = self.result
        return Call(
            self.id,
            self.tool,
            self.args,
            self.status,
            observation,
            self.result,
            self.seconds,
            self.sources,
            decisions[-1] if decisions else None,
            decisions,
        )


_DEFAULTS: dict[type, dict[str, Any]] = {StepRow: vars(StepRow()), CallRow: vars(CallRow())}


def encode(row: StepRow | CallRow) -> str:
    defaults = _DEFAULTS[type(row)]
    return to_json({name: value for name, value in vars(row).items() if value != defaults[name]})


def to_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def digest(*parts: Any) -> str:
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def interrupt_id(*parts: Any) -> str:
    return (INTERRUPT_PREFIX + digest(*parts))[:32]


def short_id() -> str:
    """Nine letters and digits: easy to type, and a call id that every provider accepts."""
    rest = secrets.SystemRandom().choices(string.ascii_lowercase + string.digits, k=8)
    return secrets.choice(string.ascii_lowercase) + "".join(rest)
