import time

import pytest
from langgraph.types import Command

from duract import (
    Approval,
    RunCancelled,
    Runs,
    RunWaiting,
    ScriptedModel,
    StaleDecision,
    UsageError,
    action,
    create_agent,
)
from support.agents import by_position, calls, decisions, observations, on, pay, run


def waiting(bank, *lines, approve=True):
    agent = create_agent(by_position(*lines, "ok"), [bank.pay], approve=approve)
    return agent, agent.invoke("go", on())["__interrupt__"][0]


def test_a_gated_call_waits_and_runs_once_approved(any_db, bank):
    agent, interrupt = waiting(bank, pay(5))
    (request,), (pending,) = interrupt.value["action_requests"], run().pending
    assert (request["id"], request["name"], request["args"]) == (pending.id, "pay", {"amount": 5})
    assert interrupt.value["review_configs"][0]["action_name"] == "pay"
    assert (run().status, pending.kind) == ("waiting", "approval")
    assert "__interrupt__" in agent.invoke(None, on())
    assert bank.paid == []
    Runs().approve("r", pending.id, by="ops")
    assert (agent.invoke(None, on())["output"], bank.paid) == ("ok", [5])
    assert [(made.kind, made.by) for made in run().decisions] == [("approve", "ops")]


@pytest.mark.parametrize(
    ("rule", "amount", "asks"),
    [
        (lambda amount: amount > 50, 50, False),
        (lambda amount: amount > 50, "51", True),
        (lambda amount: 1 / 0, 1, True),
        (lambda: False, 1, True),
    ],
)
def test_a_predicate_sees_converted_arguments_and_asks_if_it_raises(bank, rule, amount, asks):
    agent = create_agent(by_position(pay(amount), "ok"), [action(bank.pay, approve=rule)])
    visited = [next(iter(chunk)) for chunk in agent.stream("go", on())]
    assert (run().status == "waiting") is asks
    assert "approve" not in visited


def test_an_edit_is_checked_and_the_model_learns_what_ran(any_db, bank):
    agent, _ = waiting(bank, pay(5))
    id = run().pending[0].id
    for bad in {"amount": "lots"}, {"amuont": 1}, {"amount": float("nan")}:
        with pytest.raises(UsageError, match="does not fit"):
            Runs().approve("r", id, args=bad)
    Runs().approve("r", id, args={"amount": 3})
    (told,) = observations(agent.invoke(None, on())["messages"])
    assert (bank.paid, '{"amount":3}' in told) == ([3], True)
    assert (calls()[0].decision.before, calls()[0].decision.after) == ({"amount": 5}, {"amount": 3})


def test_a_steps_calls_are_decided_one_by_one(any_db, invoke, bank):
    agent, _ = waiting(bank, [pay(1), pay(2), pay(3)])
    one, two, three = (pending.id for pending in run().pending)
    out = invoke(agent, Command(resume=decisions({"type": "approve", "id": three})), on())
    assert [r["id"] for r in out["__interrupt__"][0].value["action_requests"]] == [one, two]
    Runs().reject("r", one, "too soon")
    Runs().respond("r", two, "paid by hand")
    rejected, answered, paid = observations(invoke(agent, None, on())["messages"])
    assert ("too soon" in rejected, "paid by hand" in answered, paid) == (True, True, "paid 3")
    assert bank.paid == [3]


def test_the_middlewares_decisions_are_understood(bank):
    agent, _ = waiting(bank, [pay(1), pay(2)])
    edit = {"type": "edit", "edited_action": {"name": "pay", "args": {"amount": 7}}}
    agent.invoke(Command(resume=decisions(edit, {"type": "reject", "message": "no"})), on())
    assert (bank.paid, [call.status for call in calls()]) == ([7], ["done", "rejected"])


def test_a_decision_sent_again_never_settles_the_next_call(any_db, bank):
    agent, interrupt = waiting(bank, pay(1), pay(2))
    id = run().pending[0].id
    agent.invoke(Command(resume={interrupt.id: decisions("approve")}), on())
    for again in {interrupt.id: decisions("approve")}, decisions({"type": "approve", "id": id}):
        with pytest.raises(StaleDecision):
            agent.invoke(Command(resume=again), on())
    with pytest.raises(StaleDecision, match="already decided"):
        Runs().reject("r", id)
    assert (bank.paid, run().status) == ([1], "waiting")
    agent.invoke(Command(resume=decisions("approve")), on())
    with pytest.raises(StaleDecision):
        agent.invoke(Command(resume=decisions("approve")), on())
    assert (bank.paid, run().status) == ([1, 2], "done")


@pytest.mark.parametrize(
    "resume",
    [
        True,
        "yes",
        decisions(),
        decisions("approve"),
        decisions("approve", "maybe"),
        decisions("approve", "retry"),
        decisions("approve", "respond"),
        decisions("approve", {"type": "edit", "edited_action": {"name": "rob", "args": {}}}),
        decisions("approve", {"type": "edit", "edited_action": {"name": "pay", "args": {}}}),
    ],
)
def test_a_bad_resume_changes_nothing_and_a_good_one_still_works(bank, resume):
    agent, _ = waiting(bank, [pay(1), pay(2)])
    with pytest.raises((UsageError, StaleDecision)):
        agent.invoke(Command(resume=resume), on())
    assert (run().status, len(run().pending)) == ("waiting", 2)
    agent.invoke(Command(resume=decisions("approve", "approve")), on())
    assert bank.paid == [1, 2]


@pytest.mark.parametrize("node", [None, "reason", "approve"])
def test_arguments_changed_after_an_approval_need_a_new_one(bank, node):
    gated = action(bank.pay, approve=lambda amount: amount == 5)
    agent = create_agent(by_position(pay(5), "ok"), [gated])
    reply = agent.invoke("go", on())["messages"][-1]
    seen = run().pending[0].id
    Runs().approve("r", seen)
    reply.tool_calls[0]["args"] = {"amount": 500}
    agent.update_state(on(), {"messages": [reply]}, node)
    agent.invoke(None, on())
    assert (bank.paid, run().pending[0].args) == ([], {"amount": 500})
    with pytest.raises(StaleDecision):
        Runs().approve("r", seen)
    Runs().approve("r", run().pending[0].id)
    assert observations(agent.invoke(None, on())["messages"]) == ["paid 500"]


def test_a_rule_added_during_a_pause_is_applied(bank):
    model = by_position(pay(1), "ok")
    create_agent(model, [bank.pay], interrupt_before=["act"]).invoke("go", on())
    create_agent(model, [bank.pay], approve=True).invoke(None, on())
    assert (bank.paid, run().status) == ([], "waiting")


def test_a_new_message_is_refused_until_the_turn_is_cancelled(any_db, bank):
    agent, _ = waiting(bank, pay(1))
    with pytest.raises(RunWaiting, match="cancel"):
        agent.invoke("never mind", on())
    (pending,) = run().pending
    Runs().cancel("r")
    with pytest.raises(StaleDecision):
        Runs().approve("r", pending.id)
    with pytest.raises(RunCancelled):
        agent.invoke(None, on())
    out = agent.invoke("never mind", on())
    assert [message.type for message in out["messages"]] == ["human", "ai", "tool", "human", "ai"]
    assert (bank.paid, run().status, calls()[0].status) == ([], "done", "skipped")


def test_an_expired_request_counts_as_rejected(any_db, bank):
    agent, interrupt = waiting(bank, pay(1), approve=Approval(True, expires=0.05))
    time.sleep(0.06)
    assert run().pending == []
    with pytest.raises(StaleDecision, match="expired"):
        Runs().approve("r", interrupt.value["action_requests"][0]["id"])
    assert "in time" in observations(agent.invoke(None, on())["messages"])[0]
    assert (bank.paid, calls()[0].decision.kind) == ([], "expire")


def test_on_wait_is_called_once_for_each_wait_and_again_if_it_failed(invoke, bank, caplog):
    told = []

    async def tell(run):
        told.append((run.status, run.pending[0].args["amount"]))
        if len(told) == 1:
            raise OSError("mail is down")

    model = ScriptedModel([pay(1), pay(2)])
    agent = create_agent(model, [bank.pay], approve=Approval(["pay"], on_wait=tell))
    for input in "go", None, None, Command(resume=decisions("approve")):
        invoke(agent, input, on())
    assert told == [("waiting", 1), ("waiting", 1), ("waiting", 2)]
    assert "on_wait failed" in caplog.text
