import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from duract import Budget, ModelError, RunBusy, Runs, ScriptedModel, action, create_agent
from duract.evals import Question, evaluate
from duract.evals.finetuning import training_examples
from duract.graphs.methods import create_method

SEARCH = "Thought: Look.\nAction: Search[Peru]"
PERU = Question("Capital of Peru?", "Lima")


@action(read_only=True)
def search(query: str) -> str:
    """Finds a page."""
    return "Lima is the capital of Peru."


def finish(answer):
    return f"Thought: So.\nAction: Finish[{answer}]"


def numbered(count):
    return [Question(f"Q{number}", "yes") for number in range(count)]


def react(script, **options):
    return create_method("react", ScriptedModel(script), [search], **options)


def test_each_miss_is_given_its_cause():
    cases = [
        (None, ["Quito", "Lima"], [finish("lima")]),
        ("partly right", "Lima", [finish("Lima, Peru")]),
        ("wrong answer", "Lima", [finish("Cusco")]),
        ("answer observed but missed", "Lima", [SEARCH, finish("Cusco")]),
        ("answer never observed", "Lim", [SEARCH, finish("Cusco")]),
        ("out of steps", "Lima", [*[SEARCH] * 4, finish("Lima")]),
        ("unusable replies", "Lima", [""] * 4),
        ("error", "Lima", ["", ModelError("It is down.")]),
    ]
    agent = react([line for *_, script in cases for line in script], budget=Budget(4))
    questions = [Question("Capital?", answers) for _, answers, _ in cases]
    report = evaluate(agent, questions, id="e", concurrency=1)

    assert [each.cause for each in report.outcomes] == [cause for cause, *_ in cases]
    assert (report.em, report.unanswered) == (1 / 8, 3 / 8)
    assert report.f1 == pytest.approx((1 + 2 / 3) / 8)
    assert report.outcomes[5].forced == "Lima"
    runs = [Runs().get(each.run_id) for each in report.outcomes]
    assert report.steps == sum(len(run.steps) for run in runs) / 8
    assert report.tokens == sum(step.tokens for run in runs for step in run.steps) / 8 > 0


def test_questions_run_side_by_side_up_to_the_limit():
    together, threads = threading.Barrier(3, timeout=30), set()

    def reply(prompt):
        threads.add(threading.current_thread())
        together.wait()
        return finish("yes")

    assert evaluate(react(reply), numbered(6), id="e", concurrency=3).em == 1
    assert len(threads) == 3


def test_a_second_call_asks_only_what_has_no_result():
    first, second, third, fourth = numbered(4)
    script = [finish("no"), *[""] * 4, SEARCH, ModelError("It is down.")]
    evaluate(react(script), [first, second, third], id="e", concurrency=1)

    model = ScriptedModel([finish("yes")] * 2)
    corrected = Question(first.text, "no")
    agent = create_method("react", model, [search])
    report = evaluate(agent, [third, corrected, second, fourth], id="e", concurrency=1)
    assert [each.em for each in report.outcomes] == [True, True, False, True]
    assert [each.steps for each in report.outcomes] == [2, 1, 4, 1]
    assert len(model.prompts) == 2


def test_a_dead_model_stops_the_evaluation_without_blocking_the_rest():
    agent = react(lambda prompt: finish("yes") if "Q6" in prompt[-1].text else ModelError("Down."))
    with pytest.raises(ModelError, match=r"5 errors in a row.*Down"):
        evaluate(agent, numbered(7), id="e", concurrency=1)
    assert len(Runs().list()) == 5
    assert evaluate(agent, numbered(7), id="e", concurrency=1).causes == {"error": 6}


def test_a_question_that_waited_goes_on_once_it_is_approved():
    agent = react([SEARCH, finish("Lima")], approve=True)
    for _ in range(2):
        [outcome] = evaluate(agent, [PERU], id="e").outcomes
        assert outcome.cause == "waiting"
    Runs().approve(outcome.run_id, Runs().get(outcome.run_id).pending[0].id)
    assert evaluate(agent, [PERU], id="e").em == 1


def test_an_interruption_pauses_the_runs_in_progress():
    def reply(prompt):
        if any("Q0" in message.text for message in prompt):
            return finish("yes")
        time.sleep(0.02)
        return f"Action: Search[page {len(prompt)}]"

    def interrupt(outcome):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        agent = react(reply, budget=Budget(1000))
        evaluate(agent, numbered(3), id="e", concurrency=2, on_outcome=interrupt)
    assert {run.task: run.status for run in Runs().list()} == {"Q0": "done", "Q1": "paused"}
    assert evaluate(react([finish("yes")] * 2), numbered(3), id="e").em == 1


def test_two_evaluations_cannot_answer_one_question():
    def reply(prompt):
        with ThreadPoolExecutor() as elsewhere, pytest.raises(RunBusy, match="Another process"):
            elsewhere.submit(evaluate, agent, [PERU], id="e").result()
        return finish("Lima")

    agent = react(reply)
    [outcome] = evaluate(agent, [PERU], id="e").outcomes
    assert (outcome.em, outcome.steps) == (True, 1)


def test_a_hybrid_is_charged_for_its_nested_runs_and_judged_by_the_last():
    model = ScriptedModel(["Lima", "Quito", "Cusco", SEARCH, finish("Lima")])
    agent = create_method("cot-sc-react", model, [search], samples=3, budget=Budget(1))
    [outcome] = evaluate(agent, [PERU], id="e").outcomes
    assert (outcome.cause, outcome.forced, outcome.steps) == ("out of steps", "Lima", 5)


def test_only_exact_matches_become_training_data_without_exemplars_or_slips():
    exemplar = "Question: Who wrote Dracula?\nThought 1: Easy.\nAction 1: Finish[Stoker]"
    model = ScriptedModel([SEARCH, "", finish("Lima"), finish("no")])
    agent = create_method("react-cot-sc", model, [search], exemplars=exemplar)
    report = evaluate(agent, [PERU, *numbered(1)], id="e", concurrency=1)
    [example] = training_examples(agent, report)
    assert "Finds a page" in example["messages"][0]["content"]
    assert [(turn["role"], turn["content"]) for turn in example["messages"][1:]] == [
        ("user", "Question: Capital of Peru?"),
        ("assistant", "Thought 1: Look.\nAction 1: Search[Peru]"),
        ("user", "Observation 1: Lima is the capital of Peru."),
        ("assistant", "Thought 2: So.\nAction 2: Finish[Lima]"),
    ]


def test_tool_calling_runs_are_exported_with_their_tools():
    agent = create_agent(ScriptedModel([("search", {"query": "Peru"}), "Lima"]), [search])
    [example] = training_examples(agent, evaluate(agent, [PERU], id="e"))
    *_, asked, observed, answered = example["messages"]
    assert asked["tool_calls"][0]["id"] == observed["tool_call_id"]
    assert answered == {"role": "assistant", "content": "Lima"}
    assert example["tools"][0]["function"]["name"] == "search"
