from types import SimpleNamespace

import pytest

from duract.dialects import View, make_dialect, messages_of
from duract.errors import UsageError
from support import needs
from support.replies import TOOLS, VIEW

TEXT = """Be exact.
Question: Who hoots?
Thought 1: Look.
Action 1: Search[owls]
Observation 1: Owls hoot.
Thought 2: Found.
Action 2: Finish[Owls]"""


def step(**fields):
    blank = {"task": None, "thought": "", "answer": None, "problem": None, "calls": []}
    return SimpleNamespace(**blank | fields)


CALL = SimpleNamespace(tool="search", args={"query": "owls"}, observation="Owls hoot.")
RUN = SimpleNamespace(
    steps=[
        step(task="Who hoots?", problem="Empty."),
        step(thought="Look.", calls=[CALL]),
        step(thought="Found.", answer="Owls"),
        step(task="Unfinished?", calls=[CALL]),
    ]
)


def turns(name, exemplars, tools=TOOLS, **options):
    prompt = make_dialect(name, exemplars=exemplars, **options).render(View(VIEW.messages, tools))
    return [(each.type, each.text, getattr(each, "tool_calls", None)) for each in prompt[1:-1]]


@pytest.mark.parametrize("name", ["classic", "paper", "native"])
def test_text_a_file_and_a_run_give_the_same_chat_turns(name, tmp_path):
    path = tmp_path / "example.txt"
    path.write_text(TEXT, "utf-16")
    shown = [[turn[:2] for turn in turns(name, each)] for each in (TEXT, path, str(path), [RUN])]
    assert shown == [shown[0]] * 4
    assert len(shown[0]) == 4 and "Owls hoot." in shown[0][2][1]


def test_native_exemplars_are_tool_calls_with_ids_of_their_own():
    calls = [call for *_, calls in turns("native", [TEXT, RUN]) for call in calls or ()]
    assert [call["args"] for call in calls] == [CALL.args] * 2
    assert calls[0]["id"] != calls[1]["id"]


def test_the_baselines_are_the_same_exemplars_with_parts_removed():
    assert turns("paper", TEXT, thoughts=False)[1][1] == "Action 1: Search[owls]"
    assert turns("paper", TEXT, [])[1][1] == "Thought: Look. Found.\nFinal Answer: Owls"
    assert turns("paper", TEXT, [], thoughts=False)[1][1] == "Final Answer: Owls"


def test_the_chinese_exemplar_is_shown_word_for_word():
    path = needs.data("templates/paper_exemplar.zh.txt")
    shown = turns("paper", path, language="zh")
    assert len(shown) == 10
    assert "\n".join(text for _, text, _ in shown).split() == path.read_text().split()


@pytest.mark.parametrize("name", ["classic", "native"])
def test_text_in_another_format_joins_the_system_message(name):
    text = "> open door\nThe door opens."
    assert text in make_dialect(name, exemplars=text).render(VIEW)[0].text


def test_a_template_may_place_the_exemplars():
    [message] = make_dialect("paper", template="{examples}\n{input}", exemplars=TEXT).render(VIEW)
    assert message.text == TEXT + "\n?"


def test_the_worked_example_gives_way_to_the_users():
    assert turns("paper", TEXT, worked_example=True) == turns("paper", TEXT)
    assert len(turns("paper", None, worked_example=True)) == 6


def test_a_run_renders_as_training_data():
    last = make_dialect("classic").render(View(messages_of(RUN), TOOLS))[-1]
    assert (last.type, last.text) == ("ai", "Thought: Found.\nFinal Answer: Owls")


@pytest.mark.parametrize(
    ("exemplars", "named"),
    [
        ("exmples.txt", "Cannot read exmples.txt"),
        (" ", "empty"),
        ([3], "not int"),
        (SimpleNamespace(steps=RUN.steps[:2]), "no answer"),
    ],
)
def test_a_bad_exemplar_is_refused_at_once(exemplars, named):
    with pytest.raises(UsageError, match=named):
        make_dialect("classic", exemplars=exemplars)
