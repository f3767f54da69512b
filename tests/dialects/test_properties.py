import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from duract.dialects import Reply, Request, View, make_dialect
from duract.messages import KEY
from support.replies import TOOLS, VIEW

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)

TRICKY = [*"[]{}()\"'`\\\n ：］“a1", "Action: ", "\nFinal Answer: ", "</think>", "<think>", "```"]
strings = st.lists(st.sampled_from(TRICKY) | st.characters(codec="utf-8"), max_size=8).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | strings,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(strings, inner, max_size=2),
    max_leaves=4,
)
calls = st.one_of(
    st.builds(Request, st.just("search"), st.fixed_dictionaries({"query": strings})),
    st.builds(Request, st.just("purge"), st.dictionaries(strings, values, max_size=2)),
    st.just(Request("list_files", {})),
)
prose = st.text("ab 好[](){}.,*\n", min_size=1).map(lambda text: f"So {text}".strip())
dialects = st.builds(
    make_dialect, st.sampled_from(["classic", "paper"]), language=st.sampled_from(["en", "zh"])
)


def written(dialect, call):
    step = AIMessage("Why not.", tool_calls=[{"id": "1", "name": call.tool, "args": call.args}])
    messages = [HumanMessage("?"), step, ToolMessage("", tool_call_id="1")]
    return dialect.render(View(messages, TOOLS))[-2].text


def parse(dialect, text, cut=False):
    return dialect.parse(AIMessage(text), VIEW, cut=cut)


@quick
@given(dialects, calls)
def test_a_rendered_call_parses_back(dialect, call):
    assert parse(dialect, written(dialect, call)) == Reply("Why not.", (call,))


@quick
@given(dialects, prose, prose)
def test_a_rendered_answer_parses_back(dialect, thought, answer):
    message = AIMessage(answer, response_metadata={KEY: {"thought": thought}})
    text = dialect.render(View([HumanMessage("?"), message], TOOLS))[-1].text
    reply = parse(dialect, text)
    assert (reply.thought.split(), reply.answer) == (thought.split(), answer)


@quick
@given(dialects, calls, st.booleans())
def test_no_prefix_of_a_call_runs_with_other_arguments(dialect, call, cut):
    text = written(dialect, call)
    required = {tool.name: set(tool.parameters["required"]) for tool in TOOLS}
    for end in range(len(text)):
        reply = parse(dialect, text[:end], cut)
        assert reply.answer is None
        for read in reply.calls:
            assert read == call or read.tool not in required or required[read.tool] - set(read.args)


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("classic", "Thought: t\n**Final Answer:** It is **42**.", "It is **42**."),
        ("classic", "<think>Final Answer: 1</think>Final Answer: 42<|im_end|>", "42"),
        ("classic", "```\nAction: None\nFinal Answer: 42\n```", "42"),
        ("classic", "Final Answer: 42\nQuestion: next\nThought: t", "42"),
        ("classic", "Final Answer: a\n" + "b" * 40 + "\nObserv", "a\n" + "b" * 40),
        ("classic", "Action: search\nAction Input: x\nFinal Answer: made up", ""),
        ("paper", "思考 1：想。\n行动 1：完成[山东]\n观察 1：好", "山东"),
        ("paper", "Action 1: Finish[see [1] and [2]]", "see [1] and [2]"),
        ("native", "<think>hm</think>\nIt is\n42.", "It is\n42."),
        ("native", "Thought: t\nFinal Answer: 42", "42"),
        ("native", '<tool_call>{"name": "list_files"}</tool_call>', ""),
        ("native", '```json\n{"name": "list_files", "arguments": {}}\n```', ""),
    ],
)
def test_the_streamed_answer_only_grows_and_agrees_with_the_parsed_one(name, text, shown):
    dialect, so_far = make_dialect(name), ""
    for end in range(len(text) + 1):
        before, so_far = so_far, dialect.answer_so_far(text[:end])
        assert so_far.startswith(before)
    assert so_far == shown == (parse(dialect, text).answer or "")
