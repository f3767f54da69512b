import functools
import subprocess
import urllib.error
from datetime import date
from typing import Annotated

import httpx
import pytest
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolCallId, StructuredTool, Tool, tool
from langgraph.prebuilt import InjectedState
from pydantic import BaseModel, Field

from duract import Runs, ScriptedModel, UsageError, action, create_agent
from duract.tools.doubt import leaves_doubt
from support.agents import by_position, calls, on


def plain(x):
    return f"got {x}"


async def coroutine(x: str):
    return f"got {x}"


def awkward(x: "str", /, schema: "Undefined" = 1, _config: int = Field(2), **more):  # noqa: F821
    return f"got {x}"


def supplied(
    x: str,
    config: RunnableConfig,
    messages: Annotated[list, InjectedState("messages")],
    call_id: Annotated[str, InjectedToolCallId],
    idempotency_key: str,
):
    """Takes all that can be supplied."""
    assert config["configurable"]["thread_id"] == "r"
    assert messages[-1].tool_calls[0]["id"] == call_id
    assert len(idempotency_key) == 32
    return f"got {x}"


class Holder:
    @action(read_only=True)
    def method(self, x):
        return f"got {x}"

    def __call__(self, x):
        return f"got {x}"


class Subclassed(BaseTool):
    name: str = "subclassed"
    description: str = "Echoes."

    def _run(self, x: str):
        return f"got {x}"


KINDS = {
    "plain": plain,
    "coroutine": coroutine,
    "wrapped coroutine": lambda x: coroutine(x),
    "awkward": awkward,
    "supplied": supplied,
    "method": Holder().method,
    "callable": Holder(),
    "partial": functools.partial(lambda x, verb: f"{verb} {x}", verb="got"),
    "@tool": tool(plain, description="Echoes."),
    "async @tool": tool(coroutine, description="Echoes."),
    "supplied @tool": tool(supplied),
    "subclass": Subclassed(),
    "JSON Schema": StructuredTool(
        name="raw", func=plain, args_schema={"properties": {"x": {}}, "required": ["x"]}
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_tool_runs(invoke, kind):
    agent = create_agent(by_position(("it", {"x": "1"}), "ok"), [action(KINDS[kind], name="it")])
    invoke(agent, "go", on())
    assert calls()[0].observation == "got 1"
    assert Runs().prompt("r", 1)[0]["content"][0]["parameters"]["required"] == ["x"]


def test_an_old_style_tool_takes_one_string():
    model = ScriptedModel(["Action: Web Search\nAction Input: cats", "Final Answer: ok"])
    create_agent(model, [Tool("Web Search", plain, "Searches.")], dialect="classic").invoke(
        "go", on()
    )
    assert calls()[0].observation == "got cats"


class Trip(BaseModel):
    day: date


def test_arguments_are_converted_and_unfit_ones_never_run():
    def book(trip: Trip, price: float = 1):
        return trip.day.year

    good = {"trip": {"day": "2030-01-02"}}
    step = [("book", args) for args in (good, good | {"price": "nan"}, good | {"pirce": 2}, {})]
    create_agent(by_position(step, "ok"), [book]).invoke("go", on())
    assert [call.status for call in calls()] == ["done", "invalid", "invalid", "invalid"]
    assert (calls()[0].observation, "trip is missing" in calls()[3].observation) == ("2030", True)


def test_the_model_cannot_set_the_idempotency_key():
    agent = create_agent(
        by_position(("supplied", {"x": "1", "idempotency_key": "k"}), "ok"), [supplied]
    )
    agent.invoke("go", on())
    assert (calls()[0].args, calls()[0].observation) == ({"x": "1"}, "got 1")


def unserialisable(client: httpx.Client): ...


@pytest.mark.parametrize(
    "tools",
    [[plain, plain], [lambda: 1], [3], plain, [unserialisable], [action(plain, name="read_more")]],
)
def test_what_cannot_be_a_tool_is_refused(tools):
    with pytest.raises(UsageError):
        create_agent(ScriptedModel([]), tools)


def caused(error, cause):
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "doubt"),
    [
        (httpx.ReadTimeout("slow"), True),
        (httpx.RemoteProtocolError("gone"), True),
        (httpx.HTTPStatusError("", request=None, response=httpx.Response(504)), True),
        (subprocess.TimeoutExpired("x", 1), True),
        (urllib.error.URLError(TimeoutError()), True),
        (caused(RuntimeError(), BrokenPipeError()), True),
        (ExceptionGroup("", [TimeoutError(), ConnectionRefusedError()]), True),
        (caused(ConnectionError(), ConnectionRefusedError()), False),
        (httpx.HTTPStatusError("", request=None, response=httpx.Response(404)), False),
        (ValueError("timed out"), False),
        (FileNotFoundError(), False),
    ],
)
def test_only_failures_after_which_the_effect_may_have_happened_leave_doubt(error, doubt):
    assert leaves_doubt(error) is doubt


def lazy(x: str):
    """Yields."""
    yield x


async def lazy_async(x: str):
    """Yields."""
    yield x


@pytest.mark.parametrize("wrap", [lambda f: f, action, tool, lambda f: functools.partial(f, x="")])
@pytest.mark.parametrize("function", [lazy, lazy_async])
def test_a_generator_is_refused_since_calling_it_would_do_nothing(function, wrap):
    with pytest.raises(UsageError, match=f"{function.__name__} yields"):
        create_agent(ScriptedModel([]), [wrap(function)])
