"""`ChatOpenAI`, fitted to the servers that are only nearly OpenAI-compatible."""

import asyncio
import json
import os
import threading
import warnings
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx
import openai
from langchain_core.language_models import LanguageModelInput
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models.base import BaseChatOpenAI
from pydantic import Field, SecretStr

from duract.errors import ModelError, UsageError
from duract.models.failures import Quirk
from duract.models.replies import RawCall, with_calls

_REASONING = "reasoning_content"
_certificates = cache(httpx.create_ssl_context)  # Most of the cost of a new pool.

# Arguments streamed as an object are read below, but pydantic warns of them before we can.
warnings.filterwarnings("ignore", r"Pydantic serializer warnings:\s.*field_name='arguments'")


def connect(name: str) -> ChatOpenAI:
    """The model `openai:NAME`."""
    url = os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE") or None
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if url and urlsplit(url).scheme not in ("http", "https"):
        raise UsageError("OPENAI_BASE_URL must start with http:// or https://.")
    if not url and not key:
        raise UsageError(
            f"openai:{name} needs a key: set OPENAI_API_KEY, or OPENAI_BASE_URL for another server."
        )
    return ChatOpenAI(
        model=name,
        base_url=url or "https://api.openai.com/v1",
        api_key=SecretStr(key or "no-key-given"),
        timeout=openai.Timeout(600, connect=4),
        max_retries=3,
        use_responses_api=False if url else None,
        openai_proxy=None,
        http_socket_options=(),  # With any, langchain-openai ignores the proxy variables.
        http_async_client=_PoolPerLoop(),
    )


class _PoolPerLoop(openai.DefaultAsyncHttpxClient):
    """A connection dies with its event loop, and one agent may see many `asyncio.run`s."""

    def __init__(self) -> None:
        super().__init__(verify=_certificates())
        self._thread = threading.local()

    async def send(self, *args: Any, **kwargs: Any) -> Any:
        thread, loop = self._thread, asyncio.get_running_loop()
        if getattr(thread, "loop", None) is not loop:
            thread.loop, thread.pool = loop, openai.DefaultAsyncHttpxClient(verify=_certificates())
        return await thread.pool.send(*args, **kwargs)


def adapt(model: BaseChatOpenAI, quirks: frozenset[Quirk]) -> BaseChatOpenAI:
    """A lenient copy of `model`, which shares its connections and keeps its class's behaviour."""
    settings = {
        "quirks": quirks,
        "stream_usage": Quirk.NO_STREAM_USAGE not in quirks and model.stream_usage is not False,
        "require_finish_signal": model.require_finish_signal is not False,
    }
    if Quirk.NO_STREAM in quirks:
        settings |= {"streaming": False, "disable_streaming": True}
    copy = model.model_copy(update=settings)
    object.__setattr__(copy, "__class__", _lenient(type(model)))
    return copy


@cache
def _lenient(kind: type) -> type:
    return type(kind.__name__, (_Lenient, kind), {"__module__": kind.__module__})


class _Lenient(BaseChatOpenAI):
    quirks: frozenset[Quirk] = Field(default=frozenset(), exclude=True, repr=False)

    def _get_request_payload(
        self, input_: LanguageModelInput, *, stop: list[str] | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, stop=stop, **kwargs)
        if not payload.get("tools"):
            payload.pop("tool_choice", None)
            payload.pop("parallel_tool_calls", None)
        if Quirk.NO_REASONING not in self.quirks:
            messages = self._convert_input(input_).to_messages()
            for message, sent in zip(messages, payload.get("messages", ()), strict=False):
                reasoning = message.additional_kwargs.get(_REASONING, "")
                if sent["role"] == "assistant" and (
                    reasoning or Quirk.ALWAYS_REASONING in self.quirks
                ):
                    sent[_REASONING] = reasoning
        return payload

    def _create_chat_result(
        self,
        response: dict[str, Any] | openai.BaseModel,
        generation_info: dict[str, Any] | None = None,
    ) -> ChatResult:
        if isinstance(response, openai.BaseModel):
            response = response.model_dump(warnings=False)
        sent = _message_in(response)
        calls = [_raw_call(call) for call in sent.pop("tool_calls", None) or ()]
        result = super()._create_chat_result(response, generation_info)
        generation: Any = result.generations[0]
        cut = generation.generation_info.get("finish_reason") in ("length", "content_filter")
        generation.message = with_calls(generation.message, calls, cut=cut)
        generation.message.additional_kwargs.update(_reasoning(sent))
        return result

    def _convert_chunk_to_generation_chunk(
        self,
        chunk: dict[str, Any],
        default_chunk_class: type,
        base_generation_info: dict[str, Any] | None,
    ) -> ChatGenerationChunk | None:
        delta: dict[str, Any] = {}
        if choices := chunk.get("choices"):
            delta = choices[0]["delta"] = choices[0].get("delta") or {}
        for call in delta.get("tool_calls") or ():
            raw = _raw_call(call)
            call["function"] = {"name": raw.name, "arguments": raw.arguments}
        generation = super()._convert_chunk_to_generation_chunk(
            chunk, default_chunk_class, base_generation_info
        )
        if generation is not None:
            generation.message.additional_kwargs.update(_reasoning(delta))
        return generation


def _message_in(body: Any) -> dict[str, Any]:
    match body:
        case {"choices": [{"message": dict(message)}, *_]}:
            message["role"] = "assistant"
            return message
        case {"error": error} if error:
            raise ModelError(f"The model's server sent an error in place of a reply: {error}")
        case dict():
            raise ModelError("The model's server sent a reply with no choices. Check its log.")
    raise ModelError(
        "The model's server sent a page that is not JSON. Check its address, which usually ends "
        "in /v1, and any proxy."
    )


def _raw_call(call: dict[str, Any]) -> RawCall:
    function = call.get("function") or {}
    arguments = function.get("arguments")
    if not isinstance(arguments, str):
        arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
    return RawCall(function.get("name") or "", arguments, str(call.get("id") or ""))


def _reasoning(sent: dict[str, Any]) -> dict[str, str]:
    text = sent.get(_REASONING) or sent.get("reasoning")
    return {_REASONING: text} if text and isinstance(text, str) else {}
