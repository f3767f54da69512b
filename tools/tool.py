"""Makes a function, a LangChain tool or an agent into one kind of thing that `act` can run."""

import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, get_type_hints

from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import (
    get_callback_manager_for_config,
    patch_config,
    var_child_runnable_config,
)
from langchain_core.tools import BaseTool
from pydantic import BaseModel, PydanticUserError, ValidationError

from duract import flow, schemas
from duract.errors import UsageError
from duract.flow import Flow
from duract.schemas import Fault
from duract.tools import schema
from duract.tools.action import Action, Policy


class UnfitArguments(Exception):
    def __init__(self, faults: list[Fault]) -> None:
        self.faults = faults


class Tool(ABC):
    """`parameters` is the JSON Schema of the model's arguments, and `supplied` names the rest."""

    def __init__(
        self,
        policy: Policy,
        name: str,
        description: str,
        arguments: type[BaseModel] | dict[str, Any],
        supplied: dict[str, schema.Supply],
    ) -> None:
        self.policy = policy
        self.name = policy.name or name
        self.description = policy.description or description
        self.supplied = supplied
        self._model = None if isinstance(arguments, dict) else arguments
        whole = arguments if isinstance(arguments, dict) else arguments.model_json_schema()
        self.parameters = schema.json_schema(whole, supplied)
        if not re.fullmatch(r"[\w.\- ]{1,64}", self.name):
            raise UsageError(f"{self.name!r} cannot name a tool. Use action(tool, name=...).")

    def asks_for(self, what: str) -> bool:
        return any(supply[0] == what for supply in self.supplied.values())

    def validate(self, args: dict[str, Any]) -> dict[str, Any]:
        """The arguments as the function will get them: converted, and with its defaults."""
        if self._model is None:
            if faults := schemas.faults(self.parameters, args, closed=False):
                raise UnfitArguments(faults)
            return args
        try:
            parsed = self._model.model_validate(args)
        except ValidationError as error:
            raise UnfitArguments(schemas.pydantic_faults(error)) from None
        except Exception as error:  # a validator of the user's that cannot cope with the value
            raise UnfitArguments([Fault("invalid", "", repr(error))]) from None
        fields = self._model.model_fields
        named = {(fields[k].alias if k in fields else None) or k: value for k, value in parsed}
        return {name: value for name, value in named.items() if name not in self.supplied}

    def needs_approval(self, args: dict[str, Any]) -> bool:
        rule = self.policy.approve
        if isinstance(rule, bool):
            return rule
        try:
            verdict: Any = rule(**self.validate(args))
            if inspect.isawaitable(verdict):
                verdict = flow.run(flow.call(None, lambda: verdict))
            return bool(verdict)
        except Exception:
            return True

    @abstractmethod
    def run(
        self, call_id: str, args: dict[str, Any], supplies: dict[str, Any], config: RunnableConfig
    ) -> Flow[Any]: ...


class FunctionTool(Tool):
    def __init__(self, function: Callable[..., Any], policy: Policy) -> None:
        self._function = function
        inner = getattr(function, "func", function)
        name = getattr(inner, "__name__", type(inner).__name__)
        found = schema.parameters(function)
        bound = getattr(function, "keywords", {})  # what a partial has fixed is not the model's
        supplied = schema.supplied({p.name: p.annotation for p in found if p.name not in bound})
        self._positional = [p.name for p in found if p.kind is p.POSITIONAL_ONLY]
        model = schema.model_of(name, [p for p in found if p.name not in (*supplied, *bound)])
        super().__init__(policy, name, inspect.getdoc(inner) or name, model, supplied)

    def run(
        self, call_id: str, args: dict[str, Any], supplies: dict[str, Any], config: RunnableConfig
    ) -> Flow[Any]:
        kwargs = {**self.validate(args), **supplies}
        work = partial(self._function, *map(kwargs.pop, self._positional), **kwargs)
        if not _is_watched(config):
            return (yield from self._call(work, config))
        watcher = get_callback_manager_for_config(config).on_tool_start(
            {"name": self.name, "description": self.description},
            str(args),
            name=self.name,
            inputs=args,
            tool_call_id=call_id,
        )
        inside = patch_config(config, callbacks=watcher.get_child())
        try:
            result = yield from self._call(work, inside)
        except Exception as error:
            watcher.on_tool_error(error, tool_call_id=call_id)
            raise
        watcher.on_tool_end(result, name=self.name)
        return result

    def _call(self, work: Callable[[], Any], config: RunnableConfig) -> Flow[Any]:
        """Runs it with `config` current, which is how `interrupt()` and subgraphs find it."""

        async def finish(awaitable: Any) -> Any:
            var_child_runnable_config.set(config)
            return await awaitable

        def start() -> Any:
            token = var_child_runnable_config.set(config)
            try:
                result = work()
            finally:
                var_child_runnable_config.reset(token)
            return finish(result) if inspect.isawaitable(result) else result

        if inspect.iscoroutinefunction(self._function):
            return flow.call(None, start, timeout=self.policy.timeout)
        return flow.call(start, timeout=self.policy.timeout)


def _is_watched(config: RunnableConfig) -> bool:
    callbacks = config.get("callbacks")
    return bool(getattr(callbacks, "handlers", callbacks))


class LangChainTool(Tool):
    def __init__(self, tool: BaseTool, policy: Policy) -> None:
        self._tool = tool
        arguments: Any = tool.args_schema or tool.get_input_schema()
        if not isinstance(arguments, dict) and tool.args_schema is None and tool.is_single_input:
            arguments = {"properties": tool.args, "required": list(tool.args)}
        if not isinstance(arguments, dict) and not issubclass(arguments, BaseModel):
            arguments = arguments.schema()  # pydantic 1
        function = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
        hints = {p.name: p.annotation for p in schema.parameters(function)} if function else {}
        if not isinstance(arguments, dict):
            hints |= get_type_hints(arguments, include_extras=True)
        supplied = schema.supplied(hints)
        if not isinstance(arguments, dict):
            arguments = schema.without(arguments, supplied)
        super().__init__(policy, tool.name, tool.description, arguments, supplied)

    def run(
        self, call_id: str, args: dict[str, Any], supplies: dict[str, Any], config: RunnableConfig
    ) -> Flow[Any]:
        tool = self._tool
        given = {k: v for k, v in supplies.items() if self.supplied[k][0] != "config"}
        call = {"type": "tool_call", "id": call_id, "name": tool.name, "args": {**args, **given}}
        only_async = getattr(tool, "func", True) is None
        only_sync = getattr(tool, "coroutine", True) is None
        return flow.call(
            None if only_async else partial(tool.invoke, call, config),
            None if only_sync else partial(tool.ainvoke, call, config),
            timeout=self.policy.timeout,
        )


class AgentTool(Tool):
    """Another duract agent. Running it again resumes it, so it is idempotent."""

    def __init__(self, agent: Runnable[Any, Any], policy: Policy) -> None:
        self._agent = agent
        name = agent.get_name()
        arguments = {"properties": {"task": {"type": "string"}}, "required": ["task"]}
        super().__init__(replace(policy, idempotent=True), name, name, arguments, {})

    def run(
        self, call_id: str, args: dict[str, Any], supplies: dict[str, Any], config: RunnableConfig
    ) -> Flow[Any]:
        given = ({"input": args["task"]}, config)
        out = yield from flow.call(
            partial(self._agent.invoke, *given),
            partial(self._agent.ainvoke, *given),
            timeout=self.policy.timeout,
        )
        return out["output"]


def _refuse_generators(target: Any) -> None:
    """Calling one runs none of its body, so the journal would record an effect that never was."""
    for function in target, getattr(target, "func", None), getattr(target, "coroutine", None):
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            name = getattr(function, "func", function).__name__
            raise UsageError(f"The tool {name} yields. Make it return its result, as a list.")


def make_tool(given: object) -> Tool:
    target, policy = (
        (given.target, given.policy) if isinstance(given, Action) else (given, Policy())
    )
    _refuse_generators(target)
    try:
        if isinstance(target, BaseTool):
            return LangChainTool(target, policy)
        if isinstance(target, Runnable) and getattr(target, "is_duract_agent", False):
            return AgentTool(target, policy)
        if callable(target) and not isinstance(target, type):
            return FunctionTool(target, policy)
    except PydanticUserError as error:
        name = getattr(target, "name", None) or getattr(target, "__name__", target)
        cause = error.message.partition(". ")[0]
        raise UsageError(
            f"The tool {name} has a parameter that JSON cannot give: {cause}."
        ) from None
    raise UsageError(f"{given!r} is not a function, a LangChain tool or a duract agent.")
