from contextlib import ExitStack

import pytest

from support.openai_server import OpenAIServer


@pytest.fixture
def serve(monkeypatch):
    """Starts a server with these replies, and points `openai:` at it."""
    with ExitStack() as stack:

        def start(*replies):
            server = stack.enter_context(OpenAIServer(*replies))
            for name, value in server.env.items():
                monkeypatch.setenv(name, value)
            return server

        yield start
