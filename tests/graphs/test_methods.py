import asyncio
from collections import Counter
from itertools import cycle

import pytest

from duract import (
    Approval,
    Budget,
    ModelError,
    Runs,
    ScriptedModel,
    UsageError,
    action,
    create_agent,
)
from duract.graphs.methods import METHODS, create_method, method_like
from duract.graphs.voting import winner

EXEMPLAR = """\
Question: Who wrote Dracula?
Thought 1: I should read about the novel.
Action 1: Search[Dracula]
Observation 1: A novel by Bram Stoker.
Thought 2: That names him.
Action 2: Finish[Stoker]
"""
SEARCH, FINISH = "Thought: Look.\nAction: Search[Peru]", "Thought: So.\nAction: Finish[Lima]"
THREAD = {"configurable": {"thread_id": "t"}}


@action(read_only=True)
def search(query: str) -> str:
    """Finds a page."""
    return f"A page on {query}."


def has_tools(prompt):
    return "Finds a page" in prompt[0].text


def two_minds(acting, sampling):
    """A model with one script for when it has tools, and another for when it has none."""
    acts, samples = iter(acting), iter(sampling)
    return ScriptedModel(lambda prompt: next(acts if has_tools(prompt) else samples))


def nested(db):
    return Counter(run.name for run in Runs(db).list() if run.parent)


@pytest.mark.parametrize(
    ("name", "thinks", "acts"),
    [("standard", False, False), ("cot", True, False), ("act", False, True), ("react", True, True)],
)
def test_each_method_is_shown_only_its_own_parts_of_the_exemplars(db, name, thinks, acts):
    model = ScriptedModel(["Final Answer: Lima"])
    out = create_method(name, model, [search], exemplars=EXEMPLAR, db=db).invoke({"input": "Q?"})
    prompt = "\n".join(message.text for message in model.prompts[0])
    assert out["output"] == "Lima"
    assert "Stoker" in prompt
    assert ("Thought" in prompt, "That names him" in prompt) == (thinks, thinks)
    assert ("Search[" in prompt, "Observation" in prompt) == (acts, acts)


@pytest.mark.parametrize("name", METHODS)
def test_every_method_is_a_durable_run_when_async_too(db, name):
    model = ScriptedModel(lambda prompt: "Final Answer: Lima")
    agent = create_method(name, model, [search], samples=2, db=db)
    out = asyncio.run(agent.ainvoke({"messages": "Capital of Peru?"}))
    run = Runs(db).get(out["run_id"])
    assert [message.text for message in out["messages"]] == ["Capital of Peru?", "Lima"]
    assert (run.name, run.status, run.task, run.answer) == (
        name,
        "done",
        "Capital of Peru?",
        "Lima",
    )


def test_votes_are_counted_as_answers_are_scored():
    assert winner(["Cusco", "The Lima.", "Quito", "lima"]) == (1, 2)
    assert winner(["上海", "北京。", "北京"]) == (1, 2)
    assert winner(["B", "A", "the", "A"]) == (1, 2)
    assert winner(["x", "y", "y", "x"]) == (0, 2)


def test_cot_sc_counts_each_turn_afresh(db):
    model = two_minds([], ["Lima", "Cusco", "Lima", "Quito", "Cusco", "Quito"])
    agent = create_method("cot-sc", model, samples=3, db=db)
    assert agent.invoke({"input": "Peru?"}, THREAD)["output"] == "Lima"
    assert agent.invoke({"input": "Ecuador?"}, THREAD)["output"] == "Quito"
    assert nested(db) == {"cot": 6}


def test_only_samples_are_drawn_warm_and_unseeded(db):
    seen = []

    class Warm(ScriptedModel):
        temperature: float = 0
        seed: int | None = 1

        def _generate(self, messages, *args, **options):
            seen.append((options.get("temperature", self.temperature), self.seed))
            return super()._generate(messages, *args, **options)

    answers = cycle(["Final Answer: a1", "Final Answer: b1", "Final Answer: c1"])
    model = Warm(lambda prompt: next(answers)).bind(temperature=0.1)
    create_method("cot-sc-react", model, [search], samples=3, db=db).invoke({"input": "Q?"})
    assert seen == [(0.7, None)] * 3 + [(0.1, 1)]


def test_react_is_not_backed_off_from_when_it_answers(db):
    agent = create_method("react-cot-sc", two_minds([SEARCH, FINISH], []), [search], db=db)
    assert agent.invoke({"input": "Q?"})["output"] == "Lima"
    assert nested(db) == {"react": 1}


def test_an_answer_forced_from_react_gives_way_to_the_vote(db):
    model = two_minds([SEARCH, SEARCH, FINISH], ["Cusco"] * 3)
    agent = create_method("react-cot-sc", model, [search], samples=3, budget=Budget(2), db=db)
    out = agent.invoke({"input": "Q?"})
    assert (out["output"], out["stopped"]) == ("Cusco", None)
    assert nested(db) == {"react": 1, "cot": 3}


def test_unusable_replies_give_way_to_the_vote_but_an_outage_does_not(db, invoke):
    model = two_minds([ModelError("It is down."), "", "", "", ""], ["Cusco"])
    agent = create_method("react-cot-sc", model, [search], samples=1, db=db)
    with pytest.raises(ModelError, match="down"):
        invoke(agent, {"input": "Q?"}, THREAD)
    assert invoke(agent, None, THREAD)["output"] == "Cusco"


@pytest.mark.parametrize(("votes", "answer"), [("xxyz", "x"), ("wxyz", "Lima"), ("xxwyz", "Lima")])
def test_react_is_asked_when_fewer_than_half_agree(db, votes, answer):
    model = two_minds([FINISH], votes)
    agent = create_method("cot-sc-react", model, [search], samples=len(votes), db=db)
    assert agent.invoke({"input": "Q?"})["output"] == answer


def test_a_resumed_vote_draws_only_the_missing_sample(db):
    model = two_minds([], ["Lima", "Lima", ModelError("It is down."), "Cusco"])
    agent = create_method("cot-sc", model, samples=3, db=db)
    with pytest.raises(ModelError):
        agent.invoke({"input": "Q?"}, THREAD | {"max_concurrency": 1})
    assert agent.invoke(None, THREAD)["output"] == "Lima"
    assert nested(db) == {"cot": 3}


def test_a_hybrid_waits_for_approval_and_goes_on(db):
    model = two_minds([SEARCH, FINISH], [])
    told = []
    approval = Approval(["search"], on_wait=told.append)
    agent = create_method("react-cot-sc", model, [search], approve=approval, db=db)
    assert agent.invoke({"input": "Q?"}, THREAD)["__interrupt__"]
    assert [run.id for run in told] == ["t"]
    Runs(db).approve("t", Runs(db).get("t").pending[0].id)
    assert agent.invoke(None, THREAD)["output"] == "Lima"


def test_a_method_takes_an_agents_options_and_the_papers_seven_steps(db):
    steps = [f"Action: Search[page {number}]" for number in range(7)]
    model = ScriptedModel([*steps, FINISH])
    agent = create_agent(model, [search], system_prompt="Be brief.", db=db)
    assert method_like(agent, "act").invoke({"input": "Q?"})["stopped"] == "steps"
    assert "Be brief." in model.prompts[0][0].text


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("tot", {}, "not a method"),
        ("react-cot-sc", {}, "needs tools"),
        ("cot-sc", {"samples": 0}, "samples must"),
        ("cot-sc", {"temperature": -1}, "temperature must"),
    ],
)
def test_a_method_that_cannot_work_is_refused(db, name, options, message):
    with pytest.raises(UsageError, match=message):
        create_method(name, ScriptedModel([]), db=db, **options)
