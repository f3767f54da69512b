"""The tools that sample replies refer to, and what a reply comes to."""

from langchain_core.messages import AIMessage, HumanMessage

from duract.dialects import ToolSpec, View, make_dialect


def tool(name, /, optional=(), **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    required = [key for key in types if key not in optional]
    schema = {"type": "object", "properties": properties, "required": required}
    return ToolSpec(name, "…", schema)


TOOLS = [
    tool("get_employee_id", name="string"),
    tool("get_employee_salary", employee_id="string"),
    tool("search", query="string"),
    tool("lookup", keyword="string"),
    tool("send_email", to="string", subject="string", body="string"),
    tool("add", a="integer", b="integer"),
    tool("list_files"),
    tool("square", n="integer"),
    tool("purge", optional=("folder", "days"), folder="string", days="integer"),
]
VIEW = View([HumanMessage("?")], TOOLS)
RETRY = None


def outcome(text, dialect="classic", *, cut=False, view=VIEW, **options):
    """The first call as (tool, args), or the answer, or RETRY if the model would be asked again."""
    message = AIMessage(text) if isinstance(text, str) else text
    reply = make_dialect(dialect, **options).parse(message, view, cut=cut)
    assert [bool(reply.calls), bool(reply.answer), bool(reply.problem)].count(True) == 1
    if not reply.calls:
        return reply.answer
    call = reply.calls[0]
    spec = next((each for each in view.tools if each.name == call.tool), None)
    valid = spec and call.args.keys() >= set(spec.parameters["required"])
    return (call.tool, call.args) if valid else RETRY
