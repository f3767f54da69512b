"""Splits a tool's parameters into the model's arguments and what duract supplies."""

import builtins
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolArg, InjectedToolCallId
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
from langgraph.runtime import Runtime
from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.fields import FieldInfo

from duract.errors import UsageError
from duract.tools.action import CallContext

Supply = tuple[
    Literal["key", "context", "config", "runtime", "tool_runtime", "state", "store", "call_id"],
    str | None,
]
"""What to supply, and for the state, which key of it."""

_BY_TYPE: list[tuple[Any, Any]] = [
    (CallContext, "context"),
    (RunnableConfig, "config"),
    (Runtime, "runtime"),
    (ToolRuntime, "tool_runtime"),
]
_BY_MARK: list[tuple[type, Any]] = [
    (InjectedState, "state"),
    (InjectedStore, "store"),
    (InjectedToolCallId, "call_id"),
]


def parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """With string annotations resolved one by one, so that one unknown name spoils only its own."""
    inner = inspect.unwrap(getattr(function, "func", function))
    scope = getattr(inner, "__globals__", None) or vars(inspect.getmodule(inner) or builtins)
    try:
        declared = list(inspect.signature(function).parameters.values())
    except ValueError:  # some built-ins do not say
        declared = [inspect.Parameter("input", inspect.Parameter.POSITIONAL_ONLY)]
    found = []
    for parameter in declared:
        annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
        if isinstance(annotation, str):
            source, annotation = annotation, Any
            with suppress(NameError):
                holder: Any = lambda: None  # noqa: E731
                holder.__annotations__ = {"it": source}
                annotation = inspect.get_annotations(holder, globals=scope, eval_str=True)["it"]
        found.append(parameter.replace(annotation=annotation))
    return found


def supplied(annotations: Mapping[str, Any]) -> dict[str, Supply]:
    found = {name: _supply(name, annotation) for name, annotation in annotations.items()}
    return {name: supply for name, supply in found.items() if supply}


def _supply(name: str, annotation: Any) -> Supply | None:
    if name == "idempotency_key":
        return "key", None
    origin = get_origin(annotation)
    if origin is Annotated:
        for mark in get_args(annotation)[1:]:
            kind = mark if isinstance(mark, type) else type(mark)
            for marker, what in _BY_MARK:
                if issubclass(kind, marker):
                    return what, getattr(mark, "field", None)
            if issubclass(kind, InjectedToolArg):
                raise UsageError(f"duract cannot supply {name!r}. Use a ToolRuntime parameter.")
        return _supply(name, get_args(annotation)[0])
    if origin in (Union, type(int | None)):
        return next(filter(None, (_supply(name, option) for option in get_args(annotation))), None)
    return next(((what, None) for kind, what in _BY_TYPE if (origin or annotation) is kind), None)


def model_of(name: str, found: list[inspect.Parameter]) -> type[BaseModel]:
    """Fields go by alias, since a parameter may have a name that pydantic keeps for itself."""
    fields: dict[str, Any] = {}
    for position, parameter in enumerate(found):
        if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            annotation, default = parameter.annotation, parameter.default
            if isinstance(default, FieldInfo):
                annotation = Annotated[annotation, default]
            elif default is not parameter.empty:
                annotation = Annotated[annotation, Field(default=default)]
            fields[f"p{position}"] = Annotated[annotation, Field(alias=parameter.name)]
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in found)
    config = ConfigDict(extra="allow" if takes_any else "forbid", allow_inf_nan=False)
    return create_model(name, __config__=config, **fields)


def without(model: type[BaseModel], hidden: Mapping[str, Supply]) -> type[BaseModel]:
    """A LangChain tool's schema, validators and all, that does not ask for what is supplied."""

    class Strict(model):  # type: ignore[valid-type,misc]
        model_config = ConfigDict(
            extra=model.model_config.get("extra") or "forbid", allow_inf_nan=False
        )

    optional: dict[str, Any] = {name: (Any, None) for name in hidden if name in model.model_fields}
    return create_model(model.__name__, __base__=Strict, **optional)


def json_schema(schema: dict[str, Any], hidden: Mapping[str, Supply]) -> dict[str, Any]:
    """The schema as the model sees it, without the titles that pydantic makes up."""
    properties = {
        name: {k: v for k, v in part.items() if k != "title"} if isinstance(part, dict) else part
        for name, part in schema.get("properties", {}).items()
        if name not in hidden
    }
    kept = {k: v for k, v in schema.items() if k not in ("title", "description")}
    if "required" in kept:
        kept["required"] = [name for name in kept["required"] if name not in hidden]
    return {**kept, "type": "object", "properties": properties}
