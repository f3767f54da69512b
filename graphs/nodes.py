"""The nodes, bound to one model and one set of tools, ready to be wired into a graph."""

from collections.abc import Callable, Iterable
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig

from duract import flow, internals
from duract.flow import Flow
from duract.nodes.act import act
from duract.nodes.approve import approve
from duract.nodes.observe import observe
from duract.nodes.reason import reason
from duract.nodes.route import route
from duract.nodes.session import SESSION, Session
from duract.nodes.setup import Options, Setup
from duract.nodes.state import AgentState

Logic = Callable[[AgentState, RunnableConfig, Session], Flow[Any]]


class Nodes:
    """`reason`, `approve`, `act`, `observe` and `route`, for a graph that you wire yourself.

    Takes `create_agent`'s arguments, except `context_schema`, `store`, `interrupt_before`,
    `checkpointer` and `source`. The graph's state must extend `AgentState`.
    """

    def __init__(self, model: Any, tools: Iterable[object] = (), **options: Any) -> None:
        self._setup = Setup(model, tools, Options(**options))
        self.reason = self._node(reason)
        self.approve = self._node(approve)
        self.act = self._node(act)
        self.observe = self._node(observe)
        self.route = internals.runnable("route", route, _route_on_the_loop)

    def _node(self, logic: Logic) -> Runnable[Any, Any]:
        """In `create_agent`'s graph the run is already held. Elsewhere, each node takes it."""

        def run(state: AgentState, config: RunnableConfig) -> Any:
            session = self._session(config)
            if session.held:
                return flow.run(logic(state, config, session))
            with flow.finishing(session.close):
                return flow.run(_alone(logic, state, config, session))

        async def arun(state: AgentState, config: RunnableConfig) -> Any:
            session = self._session(config)
            if session.held:
                return await flow.arun(logic(state, config, session), brief=session.log.db.is_local)
            async with flow.afinishing(session.close):
                return await flow.arun(_alone(logic, state, config, session))

        return internals.runnable(logic.__name__, run, arun)

    def _session(self, config: RunnableConfig) -> Session:
        conf = config["configurable"]
        namespace = conf["checkpoint_ns"].rpartition(internals.SEPARATOR)[0]
        held: Session | None = conf.get(SESSION)
        if held and held.namespace == namespace:
            return held
        return Session(self._setup, config, namespace)


def _alone(logic: Logic, state: AgentState, config: RunnableConfig, session: Session) -> Flow[Any]:
    yield from session.enter_task(config)
    return (yield from logic(state, session.attach(config), session))


async def _route_on_the_loop(state: AgentState) -> str:
    return route(state)
