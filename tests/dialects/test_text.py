import re
from itertools import pairwise

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from duract.dialects import ToolSpec, View, make_dialect
from duract.errors import UsageError
from duract.messages import KEY, note
from support.replies import TOOLS, VIEW, tool

PICTURE = {"type": "image_url", "image_url": {"url": "data:,"}}
HISTORY = [
    SystemMessage("Be kind."),
    HumanMessage("Hello"),
    AIMessage("Hi"),
    HumanMessage([{"type": "text", "text": "What is {this}?"}, PICTURE]),
    AIMessage("", response_metadata={KEY: {"raw": "Thought: hm"}}),
    note("Try again."),
    AIMessage(
        "Two things.",
        tool_calls=[
            {"id": "1", "name": "search", "args": {"query": "owls"}},
            {"id": "2", "name": "add", "args": {"a": 1, "b": 2}},
        ],
    ),
    ToolMessage("3", tool_call_id="2"),
    ToolMessage("Final Answer: {no}", tool_call_id="1"),
    note("Careful."),
]


def text_of(dialect, view):
    return "\n".join(message.text for message in dialect.render(view))


def test_any_history_becomes_alternating_turns():
    system, *turns = make_dialect("paper").render(View(HISTORY, TOOLS, system="Be brief."))
    assert system.text.startswith("Be brief.") and system.text.endswith("Be kind.")
    assert [(each.type, each.text) for each in turns] == [
        ("human", "Question: Hello"),
        ("ai", "Action 1: Finish[Hi]"),
        ("human", "Question: What is {this}?"),
        ("ai", "Thought: hm"),
        ("human", "Try again."),
        ("ai", "Thought 1: Two things.\nAction 1: Search[owls]"),
        ("human", "Observation 1: Final Answer: {no}"),
        ("ai", 'Action 2: add[{"a": 1, "b": 2}]'),
        ("human", "Observation 2: 3\n\nCareful."),
    ]
    assert PICTURE in turns[2].content


@pytest.mark.parametrize("name", ["classic", "paper", "native"])
def test_each_prompt_extends_the_one_before(name):
    dialect = make_dialect(name, worked_example=True)
    prompts = [text_of(dialect, View(HISTORY[:end], TOOLS)) for end in (2, 4, 6, 9, 10)]
    assert all(after.startswith(before) for before, after in pairwise(prompts))


@pytest.mark.parametrize("name", ["classic", "paper", "native"])
def test_chinese_runs_hear_no_english(name):
    dialect = make_dialect(name, language="zh")
    view = View(
        [HumanMessage("你好"), AIMessage("")], [tool("加", 甲="integer", 乙="string")], thought="想"
    )
    said = text_of(dialect, view) + dialect.parse(AIMessage(""), view, cut=False).problem
    assert set(re.findall("[A-Za-z]+", said)) <= {"JSON"}


@pytest.mark.parametrize("name", ["classic", "paper"])
def test_without_thoughts_none_is_asked_for_shown_or_allowed(name):
    dialect = make_dialect(name, thoughts=False, worked_example=True)
    view = View([HISTORY[1], *HISTORY[6:]], TOOLS)
    assert "Thought" not in text_of(dialect, view) + dialect.grammar(view)


@pytest.mark.parametrize("name", ["classic", "paper"])
def test_without_tools_no_action_is_asked_for_shown_or_allowed(name):
    dialect, view = make_dialect(name, worked_example=True), View(VIEW.messages, [])
    assert "Final Answer:" in text_of(dialect, view)
    assert "Action" not in text_of(dialect, view) + dialect.grammar(view)
    assert "shelf" not in text_of(dialect, view)  # the worked example, whose facts come from tools


@pytest.mark.parametrize("name", ["classic", "paper", "native"])
def test_the_model_goes_on_from_a_persons_thought(name):
    dialect, view = make_dialect(name), View(VIEW.messages, TOOLS, thought="Try owls.")
    assert dialect.render(view)[-1].text.endswith("Try owls.")
    assert dialect.parse(AIMessage("Action: list_files"), view, cut=False).thought == "Try owls."
    assert "Thought" not in (dialect.grammar(view) or "")


def test_the_grammar_numbers_the_step_and_offers_only_an_answer_when_closing():
    dialect = make_dialect("paper")
    assert '"Action 3: Search["' in dialect.grammar(View(HISTORY, TOOLS))
    root = dialect.grammar(View(HISTORY, TOOLS, closing=True)).splitlines()[0]
    assert root == 'root ::= "Thought 3: " thought ("Action 3: Finish[" bracketed "]")'


def test_the_grammar_follows_a_recursive_schema_and_defines_every_rule():
    node = {"properties": {"next": {"$ref": "#/$defs/Node"}, "colour": {"enum": ["red"]}}}
    items = {"type": ["array", "null"], "items": {"$ref": "#/$defs/Node"}}
    spec = ToolSpec("plant", "", {"properties": {"trees": items}, "$defs": {"Node": node}})
    grammar = make_dialect("classic").grammar(View(VIEW.messages, [spec]))
    assert r'"\"red\""' in grammar
    assert set(re.findall(r"rule\d+", grammar)) == set(re.findall(r"(rule\d+) ::=", grammar))


@pytest.mark.parametrize("options", [{"name": "clasic"}, {"name": "paper", "language": "fr"}])
def test_an_unknown_dialect_or_language_is_named(options):
    with pytest.raises(UsageError, match=r"'clasic'|'fr'"):
        make_dialect(**options)
