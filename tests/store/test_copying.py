import json
from typing import Any, TypedDict

import pytest
from pydantic import BaseModel
from typer.testing import CliRunner

from duract import Checkpointer, Runs, UsageError, create_agent
from duract.cli import app
from duract.store import copying
from duract.store.database import locate
from support.agents import Bank, by_position, on, pay
from support.postgres import fresh_url


class Cart(BaseModel):
    items: list[str]


class State(TypedDict):
    cart: Cart
    odd: Any


@pytest.fixture
def url():
    return fresh_url()


def copied(url):
    return dict(copying.copy(locate(), locate(url)))


def payer(bank, db=None, **options):
    model = by_position(pay(1), pay(2), "paid")
    return create_agent(model, [bank.pay], approve=True, db=db, **options)


def approve(runs, run_id):
    runs.approve(run_id, runs.get(run_id).pending[0].id)


def everything(db=None):
    return {run.id: run.to_dict() for run in Runs(db).list()}


def test_waiting_nested_and_forked_runs_go_on_from_where_they_were(url):
    bank = Bank()

    def boss(db=None):
        model = by_position(("payer", {"task": "go"}), "over")
        return create_agent(model, [payer(bank, db, name="payer")], db=db)

    payer(bank).invoke({"input": "go"}, on("plain"))
    approve(Runs(), "plain")
    payer(bank).invoke(None, on("plain"))
    Runs().fork("plain", 2, args={"amount": 7}, new_id="fork")
    boss().invoke({"input": "go"}, on("boss"))
    before = everything()
    assert len(before) == 4

    assert copied(url) == {"plain": "copied", "fork": "copied", "boss": "copied"}
    assert everything(url) == everything() == before
    runs = Runs(url)
    assert runs.prompt("plain", 2) == Runs().prompt("plain", 2)
    for run_id, agent, paid, answer in (
        ("plain", payer(bank, url), [2], "paid"),
        ("fork", payer(bank, url), [7], "paid"),
        ("boss", boss(url), [1, 2], "over"),
    ):
        bank.paid.clear()
        while "__interrupt__" in agent.invoke(None, on(run_id)):
            approve(runs, run_id)
        assert (bank.paid, runs.get(run_id).answer) == (paid, answer)


@pytest.mark.parametrize("odd", [{1: b"\0", "好": float("inf")}, [2**70, "好\0"]])
def test_the_whole_history_of_a_state_is_copied_without_its_classes(url, odd):
    given = {"input": "go", "cart": Cart(items=["tea"]), "odd": odd}
    payer(Bank(), state_schema=State).invoke(given, on())
    copied(url)
    here, there = (list(Checkpointer(db, schemas=[State]).list(on())) for db in (None, url))
    assert there[0].checkpoint["channel_values"]["cart"] == Cart(items=["tea"])
    assert there == here


def test_copying_again_neither_rewinds_nor_revives_a_run(url):
    bank = Bank()
    payer(bank).invoke({"input": "go"}, on())
    copied(url)
    Runs(url).cancel("r")
    assert copied(url) == {"r": "present"}
    assert Runs(url).get("r").status == "cancelled"
    Runs(url).prune()
    assert copied(url) == {"r": "present"}
    assert Runs(url).list() == []
    approve(Runs(), "r")
    assert copied(url) == {"r": "conflict"}


def test_a_live_run_and_a_taken_id_are_left_behind_and_the_rest_is_copied(url):
    results = []

    def migrate() -> str:
        """Copies."""
        results.append(CliRunner().invoke(app, ["copy", url, "--json"]))
        return "ok"

    for db, run_id in (None, "free"), (None, "taken"), (url, "taken"):
        create_agent(by_position(str(db is None)), db=db).invoke({"input": "go"}, on(run_id))
    create_agent(by_position(("migrate", {}), "done"), [migrate]).invoke({"input": "go"}, on())
    assert json.loads(results[0].stdout) == {"free": "copied", "taken": "conflict", "r": "live"}
    assert results[0].exit_code == 1
    assert {run.id: run.answer for run in Runs(url).list()} == {"free": "True", "taken": "False"}
    assert copied(url)["r"] == "copied"


def test_a_run_that_is_decided_during_its_copy_is_not_copied(url, monkeypatch, db):
    payer(Bank()).invoke({"input": "go"}, on())
    elsewhere, original = Runs(type(locate())(db)), copying._copy_checkpoints

    def meanwhile(*args):
        original(*args)
        approve(elsewhere, "r")

    monkeypatch.setattr(copying, "_copy_checkpoints", meanwhile)
    assert copied(url) == {"r": "live"}
    assert Runs(url).list() == []


def test_only_an_existing_sqlite_file_is_copied_and_only_to_postgres(url, db):
    with pytest.raises(UsageError, match="no database"):
        copied(url)
    with pytest.raises(UsageError, match="postgresql://"):
        copied(db)
    assert not db.exists()
