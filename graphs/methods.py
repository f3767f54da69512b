"""The methods that the ReAct paper compares, all made of the same nodes.

standard      answers at once               act      calls tools, without thoughts
cot           thinks, then answers          react    thinks and calls tools
cot-sc        the commonest answer of several `cot` samples
react-cot-sc  `react`, then `cot-sc` if that gave no answer
cot-sc-react  `cot-sc`, then `react` if fewer than half of the samples agree
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from langchain_core.runnables.base import RunnableBindingBase
from langgraph.checkpoint.base import BaseCheckpointSaver

from duract.errors import UsageError
from duract.graphs import hybrids
from duract.graphs.agent import Agent
from duract.graphs.nodes import Nodes
from duract.graphs.react import react
from duract.models import wrappers
from duract.models.spec import Model, resolve
from duract.nodes.setup import Options, Setup
from duract.options import Approval, Budget
from duract.store.checkpointer import Checkpointer
from duract.store.database import Location, locate

METHODS = ("standard", "cot", "cot-sc", "act", "react", "react-cot-sc", "cot-sc-react")
PAPER_BUDGET = Budget(steps=7)


def create_method(
    name: str,
    model: Any,
    tools: Iterable[object] = (),
    *,
    samples: int = 21,
    temperature: float = 0.7,
    db: Location = None,
    checkpointer: BaseCheckpointSaver[Any] | Literal["default"] | None = "default",
    **options: Any,
) -> Agent:
    """One of the paper's methods, as a durable agent with `create_agent`'s input and output.

    Args:
        name: One of `METHODS`.
        samples: How many answers CoT-SC votes on.
        temperature: At which it samples them.
        options: As `Nodes` takes them. The defaults are the paper's dialect and 7 steps. Give
            ReAct's exemplars: each method drops from them what it does not use.
    """
    db, tools, model = locate(db), list(tools), resolve(model)
    _check(name, tools, samples, temperature)
    remake = partial(create_method, name, model=model, tools=tools, db=db, **options)
    remake = partial(remake, samples=samples, temperature=temperature, checkpointer=checkpointer)
    if checkpointer == "default":
        schemas = [options.get("state_schema"), options.get("response_format")]
        checkpointer = Checkpointer(db, schemas=schemas)

    def loop(method: str, model: Model, *, root: bool = False) -> Agent:
        acts, thinks = method in ("act", "react"), method in ("cot", "react")
        chosen = _paper_options(options, acts) | {"name": method, "thoughts": thinks, "db": db}
        if not root and isinstance(approval := chosen.get("approve"), Approval):
            chosen["approve"] = replace(approval, on_wait=None)  # the method's own run calls it
        nodes = Nodes(model, tools if acts else (), **chosen)
        graph = react(nodes, options.get("state_schema"))
        return Agent.compile(
            graph, nodes._setup, remake, checkpointer=checkpointer if root else None
        )

    if "cot-sc" not in name:
        return loop(name, model, root=True)
    sampler = loop("cot", _sampling(model, temperature))
    if name == "cot-sc":
        graph = hybrids.cot_sc(sampler, samples)
    elif name == "react-cot-sc":
        graph = hybrids.react_cot_sc(loop("react", model), sampler, samples)
    else:
        graph = hybrids.cot_sc_react(loop("react", model), sampler, samples)
    approve = None if name == "cot-sc" else options.get("approve")
    setup = Setup(model, tools, Options(name=name, db=db, approve=approve))
    return Agent.compile(graph, setup, remake, checkpointer=checkpointer)


def method_like(agent: Agent, name: str, **changes: Any) -> Agent:
    """The method, with the model, tools and options that `create_agent` was given for `agent`."""
    kept = {"model", "tools", *Options.__dataclass_fields__} - {"name"}
    made_with = {key: value for key, value in agent._remake.keywords.items() if key in kept}
    return create_method(name, **made_with | changes)


def _check(name: str, tools: list[object], samples: int, temperature: float) -> None:
    if name not in METHODS:
        raise UsageError(f"{name!r} is not a method. Use one of {', '.join(METHODS)}.")
    if "act" in name and not tools:
        raise UsageError(f"The method {name} needs tools. Give it some, or use cot or standard.")
    if not isinstance(samples, int) or samples < 1:
        raise UsageError(f"samples must be a positive whole number, not {samples!r}.")
    if not temperature >= 0:
        raise UsageError(f"temperature must be 0 or more, not {temperature!r}.")


def _paper_options(options: dict[str, Any], acts: bool) -> dict[str, Any]:
    """A method with no tools needs a text dialect, whose labels alone can ask for a thought."""
    chosen = options | {"budget": options.get("budget") or PAPER_BUDGET}
    if not acts:
        chosen |= {"template": None, "approve": None}
    dialect = options.get("dialect", "auto")
    if (dialect == "auto" and chosen.get("template") is None) or (dialect == "native" and not acts):
        chosen["dialect"] = "paper"
    return chosen


def _sampling(model: Model, temperature: float) -> Model:
    """A copy whose replies vary, so also with no fixed seed and no cache."""
    wanted = {"temperature": temperature, "seed": None, "cache": False}

    def change(core: Any) -> Any:
        fields = getattr(type(core), "model_fields", {})
        update = {key: value for key, value in wanted.items() if key in fields}
        return core.model_copy(update=update) if update else core

    sampler = wrappers.rewrap(model, change)
    for layer in wrappers.layers(sampler):
        if isinstance(layer, RunnableBindingBase):  # what was bound would override the fields
            layer.kwargs = {key: value for key, value in layer.kwargs.items() if key not in wanted}
    return sampler
