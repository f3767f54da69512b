"""llama.cpp's server, running on threads of this process.

It is spoken to over its loopback port, not through the binding's methods: a socket can be
interrupted, and closing it stops the work.
"""

import json
import os
import secrets
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
from langchain_core.exceptions import ContextOverflowError

from duract.errors import ModelError, UsageError


def context_size() -> int:
    return _setting("DURACT_CONTEXT", 4096)


def _setting(name: str, default: int) -> int:
    value = os.environ.get(name) or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise UsageError(f"{name} must be a positive whole number, not {value!r}")
    return int(value)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _parameters(path: Path, key: str) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.n_ctx = context_size()
    params.cpuparams.n_threads = _setting("DURACT_THREADS", _cores())
    params.cpuparams_batch.n_threads = params.cpuparams.n_threads
    params.cache_ram_mib = 512
    params.force_pure_content_parser = True  # the dialect reads the reply, exactly as written
    params.warmup = False
    params.fit_params = False
    params.verbosity = -1
    params.api_keys = [key]
    params.ui = False
    params.endpoint_slots = False
    return params


class Engine:
    """A loaded model. Calls from several threads take turns."""

    def __init__(self, path: Path) -> None:
        import xllamacpp

        key = secrets.token_urlsafe()
        try:
            self._server = xllamacpp.Server(_parameters(path, key))
        except RuntimeError as error:
            raise UsageError(
                f"llama.cpp cannot load {path}: it is damaged, too large for this machine, "
                "or not a GGUF model; delete it and get it again, or choose another"
            ) from error
        self.client = httpx.Client(
            base_url=self._server.listening_address,
            headers={"Authorization": f"Bearer {key}"},
            timeout=None,
            trust_env=False,
            verify=False,  # plain HTTP: there is no certificate, so load no authorities
        )

    def stream(self, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """The events of one chat completion, in OpenAI's form."""
        body = request | {"stream": True, "stream_options": {"include_usage": True}}
        try:
            with self.client.stream("POST", "/v1/chat/completions", json=body) as response:
                if response.is_error:
                    _checked(json.loads(response.read()))
                for line in response.iter_lines():
                    if line.startswith("data: {"):
                        yield _checked(json.loads(line.removeprefix("data: ")))
        except httpx.HTTPError as error:
            raise ModelError(f"the local model stopped answering: {error}") from error


def _checked(event: dict[str, Any]) -> dict[str, Any]:
    if not (error := event.get("error")):
        return event
    if error["type"] == "exceed_context_size_error":
        raise ContextOverflowError(
            f"the prompt has {error['n_prompt_tokens']} tokens and the local model's context "
            f"holds {error['n_ctx']}; shorten it or raise DURACT_CONTEXT"
        )
    raise ModelError(f"the local model refused the request: {' '.join(error['message'].split())}")


_engines: dict[Path, Engine] = {}
_loading = threading.Lock()


def engine_for(path: Path) -> Engine:
    """One engine a file, for as long as the process lives."""
    with _loading:
        if path.resolve() not in _engines:
            _engines[path.resolve()] = Engine(path)
        return _engines[path.resolve()]
