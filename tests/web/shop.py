"""The agents that the page's tests steer. A task ends with the calls that the model is to make."""

import json
import os
import time
from pathlib import Path
from typing import Any

from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from duract import Checkpointer, OutcomeUnknown, ScriptedModel, action, create_agent


def effect(text):
    with Path(os.environ["SHOP_EFFECTS"]).open("a") as file:
        print(text, file=file)


@action(approve=True)
def refund(amount: int, extra: Any = None) -> str:
    """Refunds."""
    effect(ascii((amount, extra)))
    return f"Refunded {amount}"


def charge() -> str:
    """Loses its connection the first time."""
    effect("charge")
    if Path(os.environ["SHOP_EFFECTS"]).read_text() == "charge\n":
        raise OutcomeUnknown("no reply came")
    return "Charged"


@action(read_only=True)
def echo(text: str) -> str:
    """Says it back."""
    return text


def ask() -> str:
    """Asks a person."""
    return f"Told {interrupt('Which day?')!r}"


@action(approve=True)
def slow(until: str) -> str:
    """Lasts until a file exists."""
    effect("slow")
    while not Path(until).exists():
        time.sleep(0.01)
    return "At last"


def script(prompt):
    task = next(message.text for message in prompt if message.type == "human")
    calls = json.loads(task.rpartition("\n")[2])
    results = [message.text for message in prompt if message.type == "tool"]
    if "half" in prompt[-1].text:
        return ("refund", {"amount": 5})
    if len(results) < len(calls):
        return [f"Thought {len(results) + 1}", tuple(calls[len(results)])]
    return f"Finally: {results[-1] if results else 'nothing'}"


def agent(**options):
    clerk = create_agent(ScriptedModel(script), [refund], name="clerk")
    return create_agent(ScriptedModel(script), [refund, charge, echo, ask, slow, clerk], **options)


def stranger():
    return create_agent(ScriptedModel(script), [refund])


def larger():
    graph = StateGraph(MessagesState).add_node("shop", agent(checkpointer=None))
    return graph.add_edge(START, "shop").compile(checkpointer=Checkpointer())
