"""Puts one prompt to the model, and adapts when the model cannot take it."""

from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph.message import push_message

from duract import internals
from duract.dialects.base import Dialect, Reply, ToolSpec, View
from duract.errors import ModelError
from duract.flow import Flow
from duract.messages import new_id, note
from duract.models.client import ContextOverflow, ToolsRefused
from duract.nodes import window
from duract.nodes.setup import Setup
from duract.nodes.state import Progress
from duract.store.prompts import Part
from duract.store.rows import to_json

MAX_OVERFLOWS = 6


@dataclass(frozen=True)
class Exchange:
    prompt: list[Part]
    message: AIMessage
    reply: Reply


@dataclass(frozen=True)
class _BoundTools:
    content: list[dict[str, Any]]
    type: str = "tools"


class Stream:
    """Sends the answer to LangGraph's "messages" stream as it is written, without labels."""

    def __init__(self, config: RunnableConfig) -> None:
        self.wanted = internals.streams_messages(config)
        self.message_id = new_id()
        self._sent = ""

    def send(self, text: str) -> None:
        if len(text) > len(self._sent) and text.startswith(self._sent):
            self._push(AIMessageChunk(content=text[len(self._sent) :]))
            self._sent = text

    def finish(self, message: AIMessage) -> None:
        """Sends the rest. If nothing was sent, LangGraph sends the whole message itself."""
        if not self._sent:
            return
        self.send(message.text)
        chunks: list[Any] = [
            {"name": call["name"], "args": to_json(call["args"]), "id": call["id"], "index": index}
            for index, call in enumerate(message.tool_calls)
        ]
        usage = message.usage_metadata
        self._push(
            AIMessageChunk(
                content="", tool_call_chunks=chunks, usage_metadata=usage, chunk_position="last"
            )
        )

    def _push(self, chunk: AIMessageChunk) -> None:
        chunk.id = self.message_id
        push_message(chunk, state_key=None)


def ask(
    setup: Setup,
    history: list[BaseMessage],
    progress: Progress,
    config: RunnableConfig,
    stream: Stream,
    *,
    closing: bool,
) -> Flow[Exchange]:
    overflows = 0
    while True:
        dialect, view = setup.dialect, _view(setup, history, progress, closing)
        try:
            return (yield from _ask_once(setup, dialect, view, config, stream))
        except ToolsRefused:
            if not (dialect.binds_tools and setup.fall_back_to_text()):
                raise
        except ContextOverflow as error:
            overflows += 1
            if overflows > MAX_OVERFLOWS:
                raise ModelError(
                    f"The task and the tools alone overflow the model's window: {error}"
                ) from error
            progress.window = min(progress.size, progress.window or setup.window) * 3 // 4


def _view(setup: Setup, history: list[BaseMessage], progress: Progress, closing: bool) -> View:
    size = min(setup.window, progress.window or setup.window)
    window.fit(history, progress, size, setup.fixed_tokens)
    messages = window.visible(history, progress, size, setup.words)
    if closing:
        messages.append(note(setup.words.closing))
    shortened = progress.clipped or progress.cut or progress.size > size * window.FULL
    tools = [*setup.specs, setup.read_more] if shortened and setup.specs else setup.specs
    schema = setup.answer_format.schema if setup.answer_format else None
    return View(messages, tools, setup.system, progress.thought, closing, schema)


def _ask_once(
    setup: Setup, dialect: Dialect, view: View, config: RunnableConfig, stream: Stream
) -> Flow[Exchange]:
    client, prompt = setup.client, dialect.render(view)
    tools: list[ToolSpec] = list(view.tools) if dialect.binds_tools else []
    response = yield from client.ask(
        prompt,
        config,
        tools=tools,
        stop=dialect.stop,
        grammar=dialect.grammar(view) if client.accepts_grammar else None,
        on_text=(lambda text: stream.send(dialect.answer_so_far(text))) if stream.wanted else None,
    )
    bound = [tool.to_dict() for tool in tools]
    parts: list[Part] = [_BoundTools(bound), *prompt] if bound else [*prompt]
    return Exchange(
        parts, response.message, dialect.parse(response.message, view, cut=response.cut)
    )
