import asyncio
import os
import sqlite3
from fractions import Fraction
from typing import Annotated, Any, TypedDict

import ormsgpack
import pytest
from langchain_core.messages import AIMessage
from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel

from duract import Checkpointer, ScriptedModel, StoreError, create_agent
from support.agents import on


def graph(state, node, **options):
    built = StateGraph(state).add_node("node", node).add_edge(START, "node")
    return built.compile(Checkpointer(**options))


def test_it_passes_langgraphs_conformance_suite(tmp_path):
    @checkpointer_test(name="duract")
    async def fresh():
        yield Checkpointer(tmp_path / f"{os.urandom(4).hex()}.db")

    report = asyncio.run(validate(fresh))
    assert {
        name: result.failures for name, result in report.results.items() if result.failures
    } == {}
    assert report.passed_all_base()
    assert isinstance(Checkpointer(), SqliteSaver)


def test_each_message_is_stored_once_across_turns_and_restarts(any_db):
    for turn in range(6):
        create_agent(ScriptedModel([f"answer {turn}"])).invoke(f"task {turn}", on())
    assert Checkpointer().db.execute("SELECT COUNT(*) FROM duract_messages")[0][0] <= 12 + 6


def test_a_message_changed_in_place_is_saved(any_db):
    def shout(state):
        state["messages"][0].content += "!"
        return {"messages": state["messages"]}

    chat = graph(MessagesState, shout)
    chat.invoke({"messages": "hi"}, on(), durability="sync")
    assert [s.values["messages"][0].text for s in chat.get_state_history(on(), limit=2)] == [
        "hi!",
        "hi",
    ]


class Point(BaseModel):
    x: int


class Box(TypedDict):
    value: Any
    point: Point


@pytest.mark.parametrize(
    "value",
    [
        Fraction(1, 3),
        {"deep": [1j, -(10**40), "\udcff", "中"]},
        [AIMessage("", tool_calls=[{"name": "add", "args": {"a": 10**30}, "id": "1"}])],
    ],
)
def test_ordinary_values_and_declared_classes_come_back(any_db, value):
    saved = graph(Box, lambda _: {"value": value, "point": Point(x=1)}, schemas=[Box])
    saved.invoke({"value": None}, on())
    assert saved.get_state(on()).values == {"value": value, "point": Point(x=1)}


def test_a_stored_blob_cannot_call_code(tmp_path):
    made = tmp_path / "made"
    call = ormsgpack.Ext(0, ormsgpack.packb(["os", "mkdir", str(made)]))
    serde = Checkpointer().serde
    serde.loads_typed(("msgpack", ormsgpack.packb(call)))
    assert not made.exists()
    for kind in "pickle", "json":
        with pytest.raises(StoreError):
            serde.loads_typed((kind, b"{}"))


def test_keys_of_configurable_are_not_stored(db):
    config = {"configurable": {"thread_id": "r", "api_key": "sk-hush", "pin": "sk-hush"}}
    create_agent(ScriptedModel(["ok"])).invoke("go", config | {"metadata": {"team": "billing"}})
    stored = b"".join(
        path.read_bytes() for path in db.parent.glob("runs.db*") if "runners" not in path.name
    )
    assert (b"sk-hush" in stored, b"billing" in stored) == (False, True)


def test_a_half_read_listing_blocks_nobody(db):
    agent = create_agent(ScriptedModel(["one", "two"]))
    agent.invoke("go", on())
    listing = agent.checkpointer.list(on())
    next(listing)
    assert agent.invoke("more", on())["output"] == "two"
    assert (
        sqlite3.connect(db, timeout=0).execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
    )


def test_pruning_spares_the_ancestors_that_a_delta_channel_needs(any_db):
    class Deltas(TypedDict):
        items: Annotated[list, DeltaChannel(lambda old, writes: sum(writes, old))]

    adding = graph(Deltas, lambda _: {"items": ["b"]})
    for _ in range(2):
        adding.invoke({"items": ["a"]}, on())
    adding.checkpointer.prune(["r"])
    assert adding.get_state(on()).values["items"] == ["a", "b", "a", "b"]
