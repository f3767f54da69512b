"""An agent's model, tools and options, checked once and shared by its nodes."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from duract.dialects import guess_dialect, make_dialect
from duract.dialects.base import Dialect, Language, ToolSpec, View
from duract.errors import UsageError
from duract.internals import classes_in
from duract.messages import note
from duract.models.client import Client
from duract.models.spec import resolve
from duract.nodes import words
from duract.nodes.answer_format import AnswerFormat
from duract.nodes.window import size_of
from duract.options import Approval, Budget, Observations, require_positive
from duract.schemas import Fault
from duract.store.database import Location, locate
from duract.store.log import Log
from duract.store.rows import digest, to_json
from duract.store.serializer import Serializer
from duract.tools.tool import Tool, UnfitArguments
from duract.tools.toolbox import toolbox

DialectName = Literal["auto", "native", "classic", "paper"]
T = TypeVar("T")
READ_MORE = "read_more"
DEFAULT_WINDOW = 32_000
DEFAULT_OBSERVATION_CHARS = 16_000


@dataclass(frozen=True, kw_only=True)
class Options:
    """See `create_agent`."""

    system_prompt: Any = None
    dialect: DialectName = "auto"
    language: Language = "en"
    template: Any = None
    exemplars: Any = None
    approve: Approval | Collection[str] | bool | None = None
    budget: Budget | None = None
    observations: Observations | None = None
    context_window: int | None = None
    response_format: Any = None
    state_schema: Any = None
    db: Location = None
    name: str | None = None
    thoughts: bool = True
    """False for the paper's baselines that act or answer without thinking."""


class Setup:
    def __init__(self, model: Any, tools: Iterable[object], options: Options) -> None:
        _require_one_of("dialect", options.dialect, ("auto", "native", "classic", "paper"))
        _require_one_of("language", options.language, ("en", "zh"))
        require_positive("context_window", options.context_window)
        self.options = options
        self.name = options.name or "agent"
        self.source: dict[str, Any] = {}
        self.log = Log(locate(options.db))
        self.words = words.ZH if options.language == "zh" else words.EN
        self.budget = _given("budget", options.budget, Budget)
        self.observations = _given("observations", options.observations, Observations)
        approve = options.approve
        self.approval = approve if isinstance(approve, Approval) else Approval(approve or False)

        self.tools = toolbox(tools, self.approval.tools)
        if READ_MORE in self.tools:
            raise UsageError(f"The tool name {READ_MORE!r} is duract's own. Rename your tool.")
        self.specs = [ToolSpec(t.name, t.description, t.parameters) for t in self.tools.values()]
        position = {"properties": {"position": {"type": "string"}}, "required": ["position"]}
        self.read_more = ToolSpec(READ_MORE, self.words.read_more, {"type": "object", **position})

        self.answer_format = options.response_format and AnswerFormat(options.response_format)
        system = [getattr(options.system_prompt, "text", options.system_prompt)]
        if self.answer_format:
            system.append(self.words.format.format(schema=to_json(self.answer_format.schema)))
        self.system = "\n\n".join(filter(None, system))

        self.serializer = Serializer(classes_in([options.state_schema, options.response_format]))
        self.client = Client(resolve(model))
        self.window = options.context_window or self.client.window or DEFAULT_WINDOW
        self.dialect = self._dialect(self._first_dialect())
        self.fixed_tokens = size_of(self.dialect.render(View([note("?")], self.specs, self.system)))
        if self.dialect.binds_tools:
            self.fixed_tokens += size_of([note(str(self.specs))])

    def _first_dialect(self) -> Any:
        options = self.options
        if options.dialect != "auto":
            return options.dialect
        if options.template is not None or not self.client.calls_tools:
            return guess_dialect(options.template, options.exemplars) or "classic"
        return "native"

    def _dialect(self, name: Any) -> Dialect:
        options = self.options
        return make_dialect(
            name,
            language=options.language,
            template=options.template,
            exemplars=options.exemplars,
            worked_example=self.client.accepts_grammar and options.exemplars is None,
            thoughts=options.thoughts,
        )

    def fall_back_to_text(self) -> bool:
        """Called when the model refuses tools. False if the user chose the dialect."""
        if self.options.dialect == "auto":
            self.dialect = self._dialect(guess_dialect(None, self.options.exemplars) or "classic")
        return self.options.dialect == "auto"

    @property
    def observation_chars(self) -> int:
        return self.observations.max_chars or min(DEFAULT_OBSERVATION_CHARS, self.window // 2)

    @property
    def fingerprints(self) -> dict[str, str]:
        """Changes when a tool's arguments do, or whether it may be run again."""
        return {
            name: digest(tool.parameters, tool.policy.repeatable)[:8]
            for name, tool in self.tools.items()
        }

    def objection(self, name: str, args: dict[str, Any]) -> str | None:
        """Why a call cannot run, as the model is to read it."""
        if name == READ_MORE:
            return None
        tool: Tool | None = self.tools.get(name)
        if tool is None:
            return self.words.unknown_tool.format(tool=name, tools=", ".join(self.tools) or "-")
        try:
            tool.validate(args)
        except UnfitArguments as unfit:
            faults, schema = self.describe(unfit.faults), to_json(tool.parameters["properties"])
            return self.words.unfit.format(tool=name, faults=faults, schema=schema)
        return None

    def is_repeatable(self, name: str) -> bool:
        return name not in self.tools or self.tools[name].policy.repeatable

    def needs_approval(self, name: str, args: dict[str, Any]) -> bool:
        return name in self.tools and self.tools[name].needs_approval(args)

    def describe(self, faults: Sequence[Fault]) -> str:
        said = (getattr(self.words, f.kind).format(**vars(f)).strip() for f in faults[:10])
        return "; ".join(said)


def _require_one_of(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def _given(name: str, value: T | None, kind: type[T]) -> T:
    if value is not None and not isinstance(value, kind):
        raise UsageError(f"{name}= takes a duract.{kind.__name__}, not {value!r}.")
    return value or kind()
