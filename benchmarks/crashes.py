"""Kills real runners with SIGKILL, and races them, and checks a ledger that duract never sees.

    python benchmarks/crashes.py kills [--count 500] [--seed 0] [--db URL]
    python benchmarks/crashes.py races [--count 50]      eight processes resume one approval
    python benchmarks/crashes.py crowd [--count 16]      that many processes on one new database

It exits with an error at the first broken promise.
"""

import argparse
import asyncio
import gc
import itertools
import json
import os
import random
import signal
import sqlite3
import tempfile
import threading
import time
import traceback
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

from langchain_core.tools import InjectedToolCallId
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph

from duract import Checkpointer, RunBusy, Runs, ScriptedModel, action, create_agent
from duract.store.journal import Journal

CallId = Annotated[str, InjectedToolCallId]
SCRIPTS = {
    "single": [("pay", {"n": 1}), ("keyed", {"n": 2}), ("pay", {"n": 99}), "done"],
    "parallel": [
        [("look", {"n": 3}), ("look", {"n": 4}), ("pay", {"n": 1}), ("keyed", {"n": 2})],
        [("pay", {"n": 99}), ("look", {"n": 5})],
        "done",
    ],
}
SHAPES = list(itertools.product(["root", "node", "tool"], ["sync", "async"], SCRIPTS))


def boundary():
    """Replaced in a runner that is to die at one."""


class World:
    """One run's agent, its ledger, and the person who decides for it."""

    def __init__(self, folder, db, name, shape):
        self.db, self.name, (self.place, self.mode, script) = db, name, shape
        self.script, self.ledger = SCRIPTS[script], folder / f"{name}.ledger"
        self.parent_db = folder / f"{name}.parent"
        self.ledger.touch()

    def write(self, *entry):
        boundary()
        with self.ledger.open("a") as file:
            file.write(json.dumps(entry) + "\n")
        boundary()
        return f"{entry[0]} {entry[1]}"

    def entries(self):
        return [json.loads(line) for line in self.ledger.read_text().splitlines()]

    def agent(self):
        @action(approve=lambda n: n == 99)
        def pay(n: int, call_id: CallId):
            return self.write("pay", n, call_id)

        @action(idempotent=True)
        def keyed(n: int, call_id: CallId, idempotency_key: str):
            return self.write("keyed", n, call_id, idempotency_key)

        @action(read_only=True)
        def look(n: int, call_id: CallId):
            return self.write("look", n, call_id)

        def reply(prompt):
            boundary()
            return self.script[sum(message.type == "ai" for message in prompt)]

        agent = create_agent(ScriptedModel(reply), [pay, keyed, look], db=self.db, name="inner")
        if self.place != "tool":
            return agent
        outer = ScriptedModel(
            lambda p: "done" if p[-1].type == "tool" else ("inner", {"task": "go"})
        )
        return create_agent(outer, [agent], db=self.db)

    def advance(self):
        """Starts the run, or resumes it, as a program that has just been restarted would."""
        config, task = {"configurable": {"thread_id": self.name}}, {"messages": "go"}
        if self.place != "node":
            given = None if self.runs() else task
            agent = self.agent()
            if self.mode == "sync":
                return agent.invoke(given, config)
            return asyncio.run(agent.ainvoke(given, config))

        # A stock saver that writes late, under LangGraph's default durability.
        class Slow(SqliteSaver):
            def put(self, *args):
                time.sleep(0.01)
                return super().put(*args)

        class AsyncSlow(AsyncSqliteSaver):
            async def aput(self, *args):
                await asyncio.sleep(0.01)
                return await super().aput(*args)

        async def by_awaiting():
            async with AsyncSlow.from_conn_string(self.parent_db) as saver:
                given = None if await saver.aget(config) else task
                return await parent.compile(saver).ainvoke(given, config)

        parent = StateGraph(MessagesState).add_node("a", self.agent()).add_edge(START, "a")
        if self.mode == "async":
            return asyncio.run(by_awaiting())
        saver = Slow(sqlite3.connect(self.parent_db, check_same_thread=False))
        return parent.compile(saver).invoke(None if saver.get(config) else task, config)

    def runs(self):
        """Once the runner is known to be dead, which on Postgres takes the server a moment."""
        return Runs(self.db).list(search=self.name)

    def decide(self, tally):
        """Approves everything, and settles a doubt by looking at the ledger."""
        runs = Runs(self.db)
        for pending in {p.id: p for run in self.runs() for p in run.pending}.values():
            if pending.kind == "approval":
                runs.approve(pending.run_id, pending.id)
            elif any(entry[2] == pending.id for entry in self.entries()):
                runs.settle(pending.run_id, pending.id, result=f"pay {pending.args['n']}")
                tally["doubts settled with the result"] += 1
            else:
                runs.settle(pending.run_id, pending.id, retry=True)
                tally["doubts settled with a retry"] += 1

    def finished_calls(self):
        """By id: the result, and how often the ledger says that the call has run."""
        ran = Counter(entry[2] for entry in self.entries())
        calls = (call for run in self.runs() for step in run.steps for call in step.calls)
        return {c.id: (c.result, ran[c.id]) for c in calls if c.status == "done"}

    def check_the_end(self):
        entries, runs = self.entries(), self.runs()
        assert sorted(entry[1] for entry in entries if entry[0] == "pay") == [1, 99], entries
        assert len({entry[3] for entry in entries if entry[0] == "keyed"}) == 1, entries
        assert [run.status for run in runs] == ["done"] * (1 + (self.place == "tool")), runs
        assert len(runs[0].steps) == len(self.script), runs[0].steps


def spawn(work):
    """Forks, so that each runner is a real process without a second of imports."""
    if pid := os.fork():
        return pid
    try:
        os._exit(work() or 0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def exit_code(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def doomed(world, at_boundary, after_seconds):
    """Advances the run, dying at the given boundary or moment. Exits 0 if done, 3 if waiting."""
    global boundary

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    def boundary():
        if next(passed) == at_boundary:
            die()

    def around(function):
        def wrapper(*args, **options):
            boundary()
            result = function(*args, **options)
            boundary()
            return result

        return wrapper

    @contextmanager
    def write(self, **options):
        with plain_write(self, **options):
            yield
            boundary()  # written, but not committed
        boundary()

    passed, plain_write, Journal.write = itertools.count(), Journal.write, write
    Journal.claim, Journal.release = around(Journal.claim), around(Journal.release)
    for saver in Checkpointer, SqliteSaver:
        saver.put = around(saver.put)
    if after_seconds is not None:
        threading.Timer(after_seconds, die).start()
    return 3 if "__interrupt__" in world.advance() else 0


def kills(folder, db, count, seed):
    """Each round draws a first boundary from a shuffled deck, so that none is left out."""
    chance, tally, deck = random.Random(seed), Counter(), []
    for number in itertools.count():
        if tally["kills"] >= count:
            return tally
        world = World(folder, db, f"run-{seed}-{number:04}", SHAPES[(seed + number) % len(SHAPES)])
        finished = {}
        for attempt in range(30):
            deck = deck or chance.sample(range(70), 70)
            at, after = (
                (deck.pop(), None) if chance.random() < 0.7 else (None, chance.random() * 0.12)
            )
            if attempt >= 6:
                at = after = None
            code = exit_code(spawn(lambda: doomed(world, at, after)))  # noqa: B023
            assert code in (0, 3, -signal.SIGKILL), (world.name, code)
            while any(run.status == "running" for run in world.runs()):
                time.sleep(0.01)
            now = world.finished_calls()
            assert finished.items() <= now.items(), ("a finished call was lost or run again", now)
            finished = now
            if code == 0:
                break
            if code < 0:
                tally.update(["kills", "at a boundary" if after is None else "at a random moment"])
            if code == 3 or chance.random() < 0.5:
                world.decide(tally)
        world.check_the_end()
        tally["runs finished"] += 1
    raise AssertionError


def together(count, work):
    """Starts that many processes at the same moment, and returns their exit codes."""
    gate, opener = os.pipe()

    def runner(number):
        os.close(opener)
        os.read(gate, 1)
        return work(number)

    pids = [spawn(lambda number=number: runner(number)) for number in range(count)]
    os.close(opener), os.close(gate)
    return [exit_code(pid) for pid in pids]


def races(folder, db, count, seed):
    tally = Counter()
    for number in range(count):
        world = World(folder, db, f"race-{number:04}", SHAPES[number % 2 * 2])
        exit_code(spawn(lambda: doomed(world, None, None)))  # noqa: B023
        world.decide(tally)

        def resume(_, world=world):
            with suppress(RunBusy):
                world.advance()
                return 0
            return 4

        codes = together(8, resume)
        assert 0 in codes and set(codes) <= {0, 4}, codes
        world.check_the_end()
        tally.update({"races with one effect": 1, "runners refused": codes.count(4)})
    return tally


def crowd(folder, db, count, seed):
    def work(number):
        for turn in range(3):
            world = World(folder, db, f"crowd-{number:02}-{turn}", SHAPES[number % 4])
            world.advance()
            world.decide(Counter())
            world.advance()
            world.check_the_end()

    assert together(count, work) == [0] * count
    return Counter({"runs finished": len(Runs(db).list("done"))})


def warm_up(folder, db):
    """Does once, before any fork, the imports that each runner would otherwise do."""
    for number, shape in enumerate([SHAPES[0], ("node", "async", "parallel")]):
        World(folder, folder / "warm.db", f"warm-{number}", shape).advance()
    Checkpointer(db)
    gc.freeze()


def main():
    trials = {"kills": (kills, 500), "races": (races, 50), "crowd": (crowd, 16)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("--count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--db")
    args = parser.parse_args()
    trial, count = trials[args.trial]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        db = args.db or folder / "runs.db"
        warm_up(folder, db)
        print(json.dumps(trial(folder, db, args.count or count, args.seed)))


if __name__ == "__main__":
    main()
