"""`approve`: waits until a person has decided every call of the step that needs it."""

import time
from collections.abc import Collection

from langchain_core.runnables import RunnableConfig

from duract.flow import Flow
from duract.nodes.calls import open_calls
from duract.nodes.session import Session
from duract.nodes.state import AgentState
from duract.store.rows import CallRow


def approve(state: AgentState, config: RunnableConfig, session: Session) -> Flow[None]:
    gate(open_calls(state, session).values(), config, session)
    yield from ()


def gate(calls: Collection[CallRow], config: RunnableConfig, session: Session) -> None:
    """Interrupts the graph unless all of the calls are free to run."""
    setup = session.setup
    asking = [
        call
        for call in calls
        if call.status == "planned"
        and call.tool in setup.tools
        and (call.gated or setup.needs_approval(call.tool, call.args))
    ]
    if asking:
        lifetime = setup.approval.seconds
        with session.journal.write():
            for call in asking:
                call.status, call.since = "waiting", time.time()
                call.schema = setup.tools[call.tool].parameters
                call.expires = lifetime and call.since + lifetime
                session.log.save_call(session.run.id, call)
    if any(call.status == "waiting" for call in calls):
        session.wait(config)
