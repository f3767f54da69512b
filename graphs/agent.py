"""A compiled graph that holds its run for as long as it is running."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any, Self

from langchain_core.runnables import RunnableConfig
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph

from duract import flow, internals
from duract.graphs import schemas
from duract.graphs.visit import Visit, normalised
from duract.nodes.setup import Setup
from duract.store.log import Log


class Agent(CompiledStateGraph[Any, Any, Any, Any]):
    """What `create_agent` returns. Every way of running a graph goes through `stream`."""

    is_duract_agent = True

    def __init__(self, *, _setup: Setup, _remake: Any, **attributes: Any) -> None:
        super().__init__(**attributes)
        self._setup, self._remake = _setup, _remake

    @classmethod
    def compile(
        cls, graph: StateGraph[Any, Any], setup: Setup, remake: Any = None, **options: Any
    ) -> Self:
        compiled = graph.compile(name=setup.name, **options)
        agent = cls.__new__(cls)
        vars(agent).update(vars(compiled), _setup=setup, _remake=remake)
        return agent

    def remade(self, more_tools: Sequence[object] = (), **changes: Any) -> "Agent":
        """The same agent, with other arguments to `create_agent`. Approval is only added to."""
        made_with = self._remake.keywords
        if more := changes.pop("approve", None):
            had = self._setup.approval
            names = [had.tools] if isinstance(had.tools, str) else had.tools or []
            both = names is True or more is True or [*names, *more]
            changes["approve"] = replace(had, tools=both)
        agent: Agent = self._remake(tools=[*made_with["tools"], *more_tools], **changes)
        return agent.with_config(self.config)

    @property
    def log(self) -> Log:
        return self._setup.log

    def remember(self, source: dict[str, Any]) -> None:
        """Has its runs record where it came from."""
        self._setup.source = source

    def stream(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> Iterator[Any]:
        visit = Visit(self, self._setup, input, config, options)
        with flow.finishing(visit.leave):
            flow.run(visit.enter())
            yield from super().stream(visit.input, visit.config, **visit.options)

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[Any]:
        visit = Visit(self, self._setup, input, config, options)
        brief = self.log.db.is_local
        async with flow.afinishing(visit.leave, brief=brief):
            await flow.arun(visit.enter(), brief=brief)
            chunks: Any = super().astream(visit.input, visit.config, **visit.options)
            async with aclosing(chunks):
                async for chunk in chunks:
                    yield chunk

    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return self._returned(input, config, super().invoke(input, config, **options))

    async def ainvoke(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> Any:
        return self._returned(input, config, await super().ainvoke(input, config, **options))

    def _returned(self, input: Any, config: RunnableConfig | None, output: Any) -> Any:
        """Inside another graph, only what changed."""
        if not isinstance(output, dict):
            return output
        if internals.in_task(internals.ensure_config(self.config, config)):
            return schemas.changes(normalised(input) or {}, output, self.channels)
        return output | ({"messages": list(output["messages"])} if "messages" in output else {})
