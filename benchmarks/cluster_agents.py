"""The agents that the cluster benchmarks give their workers."""

import os
import time
from pathlib import Path

from duract import Budget, ScriptedModel, action, create_agent


def _effect(tool: str, order: str) -> str:
    """Writes to a ledger that duract knows nothing of, midway through a slow call."""
    time.sleep(0.05)
    with Path(os.environ["LEDGER"]).open("a") as ledger:
        ledger.write(f"{tool} {order} {os.getpid()}\n")
    time.sleep(0.25)
    return "ok"


@action(read_only=True)
def look_up(order: str) -> str:
    """Finds an order."""
    return os.urandom(250).hex()


@action(approve=True)
def refund(order: str) -> str:
    """Refunds an order."""
    return _effect("refund", order)


def notify(order: str) -> str:
    """Tells the customer."""
    return _effect("notify", order)


def _model(plan: list[str], seconds: float) -> ScriptedModel:
    def reply(prompt):
        time.sleep(seconds)
        order = next(message.text for message in prompt if message.type == "human")
        step = sum(message.type == "tool" for message in prompt)
        return (plan[step], {"order": order}) if step < len(plan) else f"{order} is done"

    return ScriptedModel(reply)


def refunds():
    model = _model(["look_up", "refund", "notify"], 0.1)
    return create_agent(model, [look_up, refund, notify], name="refunds")


def lookups():
    return create_agent(_model(["look_up"] * 3, 0.5), [look_up], name="lookups")


def long_run(steps: int, db: str):
    """Each step has a side effect and a 500-byte observation that does not compress to nothing."""
    script = [("look_up", {"order": str(number)}) for number in range(steps - 1)]
    model, budget = ScriptedModel([*script, "done"]), Budget(steps=None)
    return create_agent(model, [look_up.target], budget=budget, db=db)
