"""The agents that a worker runs, and which runs are theirs."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from duract.errors import UsageError
from duract.sources import Source, graph_for
from duract.store.database import Location, locate
from duract.store.log import Log
from duract.store.rows import RunRow, to_json
from duract.store.sqlite import Sqlite

UNNAMED = "agent"


def identity(name: str, spec: str) -> str:
    """The same on every machine: the agent's name, or failing that its module and variable."""
    if name != UNNAMED:
        return name
    where, _, variable = spec.rpartition(":")
    module = where.removesuffix(".py").replace("/", ".").rpartition(".")[2]
    return f"{module}:{variable}"


@dataclass(frozen=True)
class Member:
    spec: str
    agent: Any

    @property
    def identity(self) -> str:
        return identity(self.agent.name, self.spec)

    def owns(self, run: RunRow) -> bool:
        source = Source(**run.details.get("source", {}))
        if run.name != self.agent.name or replace(source, agent=None).has_tools:
            return False
        if run.name != UNNAMED:
            return True
        if source.agent:
            return identity(run.name, source.agent) == self.identity
        return set(run.details.get("tools", ())) == set(self.agent._setup.tools)


class Roster:
    """With no `specs`, every run's agent is imported from where the run says that it came from."""

    def __init__(self, specs: Sequence[str], db: Location = None) -> None:
        self.members = [Member(spec, Source(spec).build(db)) for spec in dict.fromkeys(specs)]
        self.log: Log = self.members[0].agent.log if self.members else Log(locate(db))
        if any(member.agent.log.db is not self.log.db for member in self.members):
            raise UsageError("These agents use different databases. Name one with --db.")
        if len({member.identity for member in self.members}) < len(self.members):
            raise UsageError("Two of these agents have one name. Give each its own name=.")
        if not self.members and not isinstance(self.log.db, Sqlite):
            raise UsageError("On Postgres, name the agents to run: --agent FILE.py:NAME.")
        self._graphs: dict[str, Any] = {}
        self._building = threading.Lock()

    def owner(self, run: RunRow) -> Member | None:
        return next((member for member in self.members if member.owns(run)), None)

    def covers(self, run: RunRow) -> bool:
        return not self.members or self.owner(run) is not None

    def graph(self, run: RunRow) -> Any:
        """With the options that the run was started with, such as what needs approval."""
        owner = self.owner(run)
        if self.members and owner is None:
            raise UsageError("It is not a run of any agent that this worker was started with.")
        given = Source(owner.spec if owner else None)
        key = to_json([given.agent, run.details.get("source"), bool(run.details.get("context"))])
        with self._building:
            if key not in self._graphs:
                self._graphs[key] = graph_for(self.log, run, given)
            return self._graphs[key]
