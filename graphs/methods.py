"""The methods that the ReAct paper compares, all made of the same nodes."""

from collections.abc import Iterable
from typing import Any

from duract.graphs.agent import Agent
from duract.graphs.nodes import Nodes
from duract.graphs.react import react
from duract.store.checkpointer import Checkpointer


def create_method(name: str, model: Any, tools: Iterable[object] = (), **options: Any) -> Agent:
    acts, thinks = name in ("act", "react"), name in ("cot", "react")
    nodes = Nodes(
        model, tools if acts else (), thoughts=thinks, name=name, dialect="paper", **options
    )
    return Agent.compile(react(nodes), nodes._setup, checkpointer=Checkpointer(options["db"]))
